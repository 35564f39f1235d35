// The loops over N and M. A block of columns goes through all rows, so that its B is read from the
// nearest cache.
#include "jit/gemm/generator.hpp"

#include <algorithm>
#include <memory>

#include "jit/gemm/epilogue.hpp"
#include "jit/gemm/tiles.hpp"
#include "src/core/steps.hpp"

namespace tilepack::jit {
namespace {

using multiplying::b_order;

// A wider tile leaves its remainder to blocks of this many vectors, which keeps the code short.
constexpr int most_remainder_vectors = 4;

class product_generator {
 public:
  explicit product_generator(const kernel_plan& plan) : plan_(plan), f_(plan) {}

  std::vector<std::uint8_t> run() {
    f_.column.set(f_.start(&kernel_args::first_column));
    if (plan_.order == b_order::columns) {
      for (const int columns : {multiplying::inner_columns, 1})
        loop_blocks(1, columns, column_lanes(f_, columns));
      return f_.finish();
    }
    const int narrower = std::min(plan_.vectors, most_remainder_vectors);
    if (narrower != plan_.vectors) loop_blocks(plan_.vectors, plan_.vectors * lanes_, whole_);
    loop_blocks(narrower, narrower * lanes_, whole_);
    if (columns_left_.is_constant()) {
      const int left = to_int32(value(columns_left_).most());
      if (left > 0)
        emit_block((left - 1) / lanes_ + 1, left, column_lanes(f_, (left - 1) % lanes_ + 1));
    } else {
      plan_.has_masks() ? emit_masked_remainder(narrower) : emit_remainder_in_pieces(narrower);
    }
    return f_.finish();
  }

 private:
  void loop_blocks(int vectors, int columns, const column_lanes& last) {
    while_at_least(f_, columns_left_, columns, columns,
                   {&f_.column, &next_.panel_offset_bytes, &next_.column},
                   [&] { emit_block(vectors, columns, last); });
  }

  void emit_masked_remainder(int vectors) {
    if (vectors == 0) return;
    const dim whole_columns = dim{vectors - 1} * lanes_;
    if_at_least(
        f_, columns_left_, whole_columns + 1,
        [&] {
          columns_left_.add(-whole_columns);
          emit_block(vectors, vectors * lanes_, column_lanes(f_, columns_left_));
        },
        [&] { emit_masked_remainder(vectors - 1); });
  }

  void emit_remainder_in_pieces(int most_vectors) {
    for (int vectors = most_vectors - 1; vectors > 0; --vectors)
      loop_blocks(vectors, vectors * lanes_, whole_);
    emit_pieces(lanes_ / 2);
  }

  void emit_pieces(int piece) {
    if (piece == 0) return;
    if_at_least(
        f_, columns_left_, piece,
        [&] { emit_block(1, lanes_, column_lanes(f_, columns_left_, piece)); },
        [&] { emit_pieces(piece / 2); });
  }

  void emit_block(int vectors, int columns, const column_lanes& last) {
    const int strip_columns = to_int32(plan_.pointer_columns);
    n_block block{vectors, columns, whole_, last, strip_columns / lanes_};
    for (int left = columns; left > 0; left -= strip_columns) {
      block.strips.push_back({{f_, next_.panel_offset_bytes}, {f_, next_.column}});
      pass_columns(std::min(left, strip_columns));
    }
    emit_rows(block);
    f_.column.add(columns);
  }

  void pass_columns(int columns) {
    next_.column.add(columns);
    const value width = f_.shape(&block::panel_width);
    if (width.is(0)) return;
    if_at_least(f_, next_.column, width, [&] {
      next_.column.set(0);
      next_.panel_offset_bytes.add(f_.shape(&block::panel_stride_bytes));
    });
  }

  // A narrow tile has registers for more rows, and needs them to keep the ports busy.
  int most_rows(const n_block& columns) const {
    const int most = plan_.has_masks() ? 12 : 8;
    if (plan_.is_one_tile_high || plan_.method == dot_method::tiles || plan_.has_scales() ||
        plan_.order == b_order::columns) {
      return plan_.mr;
    }
    return std::clamp(plan_.mr * plan_.vectors / columns.vectors, plan_.mr,
                      std::max(most, plan_.mr));
  }

  // Tiles share their rows evenly, or at run time the last two do, since a low one is slow.
  void emit_rows(const n_block& columns) {
    const int most = most_rows(columns);
    f_.row.set(f_.start(&kernel_args::first_row));
    variable left(f_, f_.shape(&block::m));
    const auto emit_next = [&](const value& rows) {
      emit_tile(columns, rows, most);
      f_.row.add(rows);
    };
    if (left.is_constant()) {
      const dim all = value(left).most();
      const dim tiles = steps_over(all, most);
      const dim low = all / tiles;
      variable higher(f_, all % tiles);
      variable lower(f_, tiles - all % tiles);
      while_at_least(f_, higher, 1, 1, {&f_.row}, [&] { emit_next(low + 1); });
      return while_at_least(f_, lower, 1, 1, {&f_.row}, [&] { emit_next(low); });
    }
    if (plan_.is_one_tile_high) return emit_tile(columns, left, most);
    while_at_least(f_, left, 1, 0, {&f_.row}, [&] {
      variable rows(f_, left);
      if_at_least(f_, left, most + 1, [&] {
        rows.set(most);
        if (plan_.method != dot_method::tiles)
          if_at_least(f_, 2 * most - 2, left, [&] { set_to_half(rows, left); });
      });
      emit_next(rows);
      left.add(rows, -1);
    });
  }

  void set_to_half(variable& half, const value& whole) {
    const general_register number = f_.pointer(whole, 1);
    f_.code().shr(number, 1);
    half.set(value::in_register(number));
  }

  void emit_tile(const n_block& columns, const value& rows, int most) {
    if (plan_.method == dot_method::tiles) return amx_products(f_, columns, rows, prefetcher_);
    const int highest = to_int32(std::min<dim>(rows.most(), most));
    multiply(columns, rows, highest);
    finish_tile(f_, columns, accumulators(f_, highest, columns.vectors), rows);
  }

  // Code for each height that `rows` can have, from `height` down.
  void multiply(const n_block& columns, const value& rows, int height) {
    const emitter this_height = [&] {
      const accumulators sums(f_, height, columns.vectors);
      if (plan_.order == b_order::columns) return inner_products(f_, columns, sums, prefetcher_);
      outer_products(f_, columns, sums, prefetcher_);
    };
    if (height == 1) return this_height();
    if_at_least(f_, rows, height, this_height, [&] { multiply(columns, rows, height - 1); });
  }

  const kernel_plan& plan_;
  int lanes_ = plan_.lanes();
  product_function f_;
  column_lanes whole_{f_, lanes_};
  walking_prefetcher prefetcher_{f_};
  variable columns_left_{f_, f_.shape(&block::n)};
  b_strip next_{{f_, 0}, {f_, f_.start(&kernel_args::first_panel_column)}};
};

}  // namespace

std::vector<std::uint8_t> generate(const kernel_plan& plan) {
  return std::make_unique<product_generator>(plan)->run();
}

}  // namespace tilepack::jit
