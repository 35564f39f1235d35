// Every tile has 16 rows of 64 bytes, so one configuration serves every shape. A is padded to whole
// tiles by its copy. A step of B that is ragged, or has to be decoded, goes through the stack.
#include <algorithm>

#include "jit/gemm/dot.hpp"
#include "jit/gemm/epilogue.hpp"
#include "jit/gemm/segments.hpp"
#include "jit/gemm/tiles.hpp"

namespace tilepack::jit {
namespace {

using multiplying::amx_tile_rows;
using Xbyak::Tmm;

constexpr int line_bytes = cache_line_bytes;
constexpr int tile_bytes = amx_tile_rows * line_bytes;

// The stack area: the totals, the tiles of one segment, and a step of B.
constexpr int segment_place = 4 * tile_bytes;
constexpr int staged_place = 2 * segment_place;

// Of the tile's rows, that are in vector registers at a time.
constexpr int rows_in_registers = 4;

Tmm sum_tile(int half, int vector) { return Tmm(2 * half + vector); }
Tmm a_tile(int half) { return Tmm(4 + half); }
Tmm b_tile(int vector) { return Tmm(6 + vector); }

class amx_tile {
 public:
  amx_tile(product_function& f, const n_block& columns, const value& rows, int halves,
           walking_prefetcher& prefetcher)
      : f_(f),
        plan_(f.plan),
        code_(f.code()),
        columns_(columns),
        rows_(rows),
        halves_(halves),
        prefetcher_(prefetcher) {}

  // Falls through with the sums in the totals' place, or jumps to `stored`.
  void emit(Xbyak::Label& stored) {
    if (plan_.has_scales()) {
      clear_totals(f_, columns_, halves_ * amx_tile_rows);
      return for_each_term(f_, [&](const value& a, const value& b) { emit_segments(a, b); });
    }
    const emitter from_zero = [&] { zero(); };
    if_at_least(
        f_, argument(&kernel_args::adds_partials), 1,
        [&] { if_in_place([&] { move_partials(false); }, from_zero); }, from_zero);
    for_each_term(f_, [&](const value& a, const value& b) {
      operands each(f_, columns_, a, b);
      emit_steps(each, f_.shape(&block::k));
    });
    if_in_place(
        [&] {
          move_partials(true);
          code_.jmp(stored, assembler::T_NEAR);
        },
        [&] { store_to_stack(0); });
  }

 private:
  struct operands {
    operands(product_function& f, const n_block& columns, const value& a_matrix,
             const value& b_matrix)
        : lda(f.pointer(f.shape(&block::lda_bytes))),
          ldb(f.pointer(f.shape(&block::ldb_bytes))),
          a(f, first_of_a(f, a_matrix), 0, 1),
          lower_a(f, lower_half(f), 0, 1),
          b(f, columns, b_matrix) {}

    general_register lower_half(product_function& f) const {
      general_register first = f.new_general();
      f.code().lea(first, f.code().ptr[a.at(0) + lda * (amx_tile_rows / 2)]);
      f.code().lea(first, f.code().ptr[first + lda * (amx_tile_rows / 2)]);
      return first;
    }

    general_register lda;
    general_register ldb;
    row_pointers a;
    row_pointers lower_a;
    b_pointers b;
  };

  template <class Emit>
  void for_each_sum(Emit emit) const {
    for (int half = 0; half < halves_; ++half) {
      for (int vector = 0; vector < columns_.vectors; ++vector) emit(half, vector);
    }
  }

  void zero() const {
    for_each_sum([&](int half, int vector) { code_.tilezero(sum_tile(half, vector)); });
  }

  // Whole tiles that no epilogue awaits move straight between their registers and the partials.
  void if_in_place(const emitter& then, const emitter& otherwise) const {
    if (!columns_.last.is_whole()) return otherwise();
    const dim all_rows = dim{halves_} * amx_tile_rows;
    if (!plan_.has_epilogue()) return if_at_least(f_, rows_, all_rows, then, otherwise);
    const general_register kept_rows = f_.pointer(0, rows_, argument(&kernel_args::keeps_partials));
    if_at_least(f_, value::in_register(kept_rows), all_rows, then, otherwise);
  }

  void move_partials(bool stores) const {
    const general_register ld = f_.pointer(argument(&kernel_args::partials_ld_bytes));
    const general_register first =
        f_.pointer(argument(&kernel_args::partials), f_.column, word_bytes);
    add_to(f_, first, f_.row, value::in_register(ld));
    for_each_sum([&](int half, int vector) {
      if (half == 1 && vector == 0) add_to(f_, first, value::in_register(ld), amx_tile_rows);
      const Xbyak::Address place = code_.ptr[moved(first + ld, vector * line_bytes)];
      stores ? code_.tilestored(place, sum_tile(half, vector))
             : code_.tileloadd(sum_tile(half, vector), place);
    });
  }

  Xbyak::RegExp on_stack(int place, int row, int vector) const {
    f_.stack_area(staged_place + 2 * tile_bytes);
    return moved(total_address(f_, columns_, row, vector), place);
  }

  void store_to_stack(int place) const {
    const general_register ld = f_.pointer(dim{columns_.vectors} * line_bytes);
    for_each_sum([&](int half, int vector) {
      code_.tilestored(code_.ptr[on_stack(place, half * amx_tile_rows, vector) + ld],
                       sum_tile(half, vector));
    });
  }

  void emit_segments(const value& a, const value& b) {
    segments scaled(f_, columns_, b);
    operands each(f_, columns_, a, b);
    scaled.for_each([&](const value& k) {
      zero();
      emit_steps(each, k);
      store_to_stack(segment_place);
      for (int first = 0; first < halves_ * amx_tile_rows; first += 2 * rows_in_registers) {
        const accumulators sums(f_, 2 * rows_in_registers, columns_.vectors);
        scaled.start(sums, first);
        sums.for_each([&](const Xbyak::Xmm& sum, int row, int vector) {
          f_.add(plan_.has_integer_dots(), sum,
                 code_.ptr[on_stack(segment_place, first + row, vector)]);
        });
        scaled.finish(sums, first);
      }
    });
  }

  void emit_steps(operands& each, const value& k) {
    const bool is_staged = plan_.has_scales() || !columns_.last.is_whole();
    const int rows =
        static_cast<int>(plan_.has_scales() ? std::min<dim>(plan_.step_rows(), plan_.segments.rows)
                                            : plan_.step_rows());
    k_steps steps{rows, is_staged ? 1 : plan_.unroll, {}, {}, {&each.a, &each.lower_a, &each.b}};
    steps.whole = [&](int index, bool is_in_iteration) {
      if (is_staged) stage_b(each.b, rows, rows);
      multiply(each, is_staged);
      if (!is_staged) each.b.advance(each.b.ldb_bytes(), amx_tile_rows);
      if (is_in_iteration && steps.unroll == plan_.unroll) prefetcher_.step(index);
      each.a.advance(plan_.a_element_bytes(), rows);
      each.lower_a.advance(plan_.a_element_bytes(), rows);
    };
    steps.partial = [&](const value& rest) {
      stage_b(each.b, rest, rows);
      multiply(each, true);
    };
    for_each_k_step(f_, k, steps);
  }

  // Decodes `rows` of B, and moves on. Zeros fill the tile.
  void stage_b(b_pointers& b, const value& rows, int most_rows) const {
    const int group = plan_.k_group();
    const int parts = parts_of_group(plan_);
    const vector_register held_groups = f_.new_vector();
    const vector_register held_part = f_.new_vector();
    const Xbyak::Xmm& groups = f_.all(held_groups);
    const Xbyak::Xmm& part = f_.all(held_part);
    f_.clear(part);
    for (int line = rows.is_constant() ? most_rows / group * parts : 0; line < amx_tile_rows;
         ++line) {
      for (int vector = 0; vector < columns_.vectors; ++vector) {
        code_.vmovups(code_.ptr[on_stack(staged_place, line, vector)], part);
      }
    }
    Xbyak::Label done;
    for (int index = 0; index < most_rows / group; ++index) {
      if (!rows.is_constant()) {
        code_.cmp(rows.reg(), immediate(dim{index} * group));
        code_.jle(done, assembler::T_NEAR);
      }
      for (int vector = 0; vector < columns_.vectors; ++vector) {
        columns_.lanes(vector).load(groups, b.at(vector), word_bytes);
        if (!rows.is_constant() && !plan_.has_integer_dots())
          drop_rows_past(rows, index * group, groups);
        prepare_groups(f_, groups);
        for (int i = 0; i < parts; ++i) {
          if (parts > 1) part_of_groups(f_, part, groups, i);
          code_.vmovups(code_.ptr[on_stack(staged_place, index * parts + i, vector)],
                        parts > 1 ? part : groups);
        }
      }
      b.next_row();
    }
    code_.L(done);
  }

  // The rest of the last group may hold anything, and zero times a NaN is no zero.
  void drop_rows_past(const value& rows, int first_row, const Xbyak::Xmm& groups) const {
    if_at_least(f_, first_row + plan_.k_group() - 1, rows, [&] {
      const int bits = row_of(plan_.b_type).bits;
      const general_register kept_bits = f_.new_general();
      code_.imul(kept_bits, rows.reg(), bits);
      code_.and_(kept_bits, word_bits - 1);
      const vector_register mask = f_.new_vector();
      code_.vpbroadcastd(f_.all(mask), kept_bits.cvt32());
      const vector_register ones = f_.new_vector();
      code_.vmovups(f_.all(ones), f_.words.each(~0U));
      code_.vpsllvd(f_.all(mask), f_.all(ones), f_.all(mask));
      code_.vandnps(groups, f_.all(mask), groups);
    });
  }

  // B's block stays in the L1 cache, so A, which streams past, is loaded with the hint not to.
  void multiply(const operands& each, bool is_staged) const {
    std::optional<general_register> staged_ld;
    if (is_staged) staged_ld.emplace(f_.pointer(dim{columns_.vectors} * line_bytes));
    for_each_sum([&](int half, int vector) {
      if (vector == 0) {
        code_.tileloaddt1(a_tile(half),
                          code_.ptr[(half == 0 ? each.a : each.lower_a).at(0) + each.lda]);
      }
      if (half == 0) {
        code_.tileloadd(b_tile(vector),
                        code_.ptr[staged_ld ? on_stack(staged_place, 0, vector) + *staged_ld
                                            : each.b.at(vector) + each.ldb]);
      }
      dot_tiles(sum_tile(half, vector), a_tile(half), b_tile(vector));
    });
  }

  void dot_tiles(const Tmm& sum, const Tmm& a, const Tmm& b) const {
    if (!plan_.has_integer_dots()) return code_.tdpbf16ps(sum, a, b);
    const bool b_is_signed = plan_.b_type == data_type::s8 && !plan_.has_scales();
    if (plan_.a_type == data_type::s8)
      return b_is_signed ? code_.tdpbssd(sum, a, b) : code_.tdpbsud(sum, a, b);
    b_is_signed ? code_.tdpbusd(sum, a, b) : code_.tdpbuud(sum, a, b);
  }

  product_function& f_;
  const kernel_plan& plan_;
  assembler& code_;
  const n_block& columns_;
  value rows_;
  int halves_;
  walking_prefetcher& prefetcher_;
};

void finish_from_stack(product_function& f, const n_block& columns, const value& rows) {
  variable left(f, rows);
  const general_register first = f.new_general();
  f.code().lea(first, f.code().ptr[total_address(f, columns, 0, 0)]);
  const variable first_row(f, f.row);
  while_at_least(f, left, 1, rows_in_registers, {&f.row}, [&] {
    const accumulators sums(f, rows_in_registers, columns.vectors);
    sums.for_each([&](const Xbyak::Xmm& sum, int row, int vector) {
      f.code().vmovups(
          sum, f.code().ptr[moved(first, totals_bytes(f, columns, row) + vector * line_bytes)]);
    });
    finish_tile(f, columns, sums, left);
    add_to(f, first, totals_bytes(f, columns, rows_in_registers));
    f.row.add(rows_in_registers);
  });
  f.row.set(first_row);
}

}  // namespace

void amx_products(product_function& f, const n_block& columns, const value& rows,
                  walking_prefetcher& prefetcher) {
  Xbyak::Label stored;
  if_at_least(
      f, rows, amx_tile_rows + 1, [&] { amx_tile(f, columns, rows, 2, prefetcher).emit(stored); },
      [&] { amx_tile(f, columns, rows, 1, prefetcher).emit(stored); });
  finish_from_stack(f, columns, rows);
  f.code().L(stored);
}

}  // namespace tilepack::jit
