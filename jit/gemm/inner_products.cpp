#include <cstddef>

#include "jit/gemm/dot.hpp"
#include "jit/gemm/tiles.hpp"

namespace tilepack::jit {
namespace {

class inner_tile {
 public:
  inner_tile(product_function& f, const n_block& columns, const accumulators& sums,
             walking_prefetcher& prefetcher)
      : f_(f),
        prefetcher_(prefetcher),
        plan_(f.plan),
        columns_(columns),
        sums_(sums),
        others_(f, sums.rows(), columns.columns - 1) {}

  void emit() {
    sums_.clear(f_);
    others_.clear(f_);
    for_each_term(f_, [&](const value& a, const value& b) {
      const value ldb_bytes = f_.shape(&block::ldb_bytes);
      general_register first = f_.pointer(b, f_.start(&kernel_args::b_offset_bytes));
      add_to(f_, first, columns_.strips.at(0).column, ldb_bytes);
      row_pointers b_columns(f_, std::move(first), ldb_bytes, columns_.columns);
      row_pointers a_rows(f_, first_of_a(f_, a), f_.shape(&block::lda_bytes), sums_.rows());
      emit_steps(a_rows, b_columns, f_.shape(&block::k), plan_.lanes());
    });
    for (int row = 0; row < sums_.rows(); ++row) sum_across(row);
  }

 private:
  // A narrower block repeats its last column.
  const Xbyak::Xmm& sum(int row, int column) const {
    column = std::min(column, columns_.columns - 1);
    return column == 0 ? sums_.at(row, 0) : others_.at(row, column - 1);
  }

  // Whole vectors, then a lane's four elements, then single ones.
  void emit_steps(row_pointers& a, row_pointers& b, const value& k, int elements) {
    const bool is_whole = elements == plan_.lanes();
    const column_lanes lanes(f_, elements);
    k_steps steps{elements, is_whole ? plan_.unroll : 1, {}, {}, {&a, &b}};
    steps.whole = [&](int index, bool is_in_iteration) {
      emit_step(a, b, lanes);
      if (is_whole && is_in_iteration) prefetcher_.step(index);
      a.advance(plan_.a_element_bytes(), elements);
      b.advance(row_of(plan_.b_type).bits / 8, elements);
    };
    if (elements > 1) {
      steps.partial = [&](const value& rest) {
        emit_steps(a, b, rest, is_whole ? words_in_lane : 1);
      };
    }
    for_each_k_step(f_, k, steps);
  }

  void emit_step(const row_pointers& a, const row_pointers& b, const column_lanes& lanes) {
    vector_list rows;
    for (int row = 0; row < sums_.rows(); ++row) {
      const Xbyak::Xmm& held = rows.emplace_back(f_.new_vector());
      lanes.load_widened(held, a.at(row), plan_.a_type);
      // vpmaddwd would count the two signs' upper halves.
      if (plan_.a_type == data_type::s8) f_.words.keep(held, held, 0xFFFF);
    }
    for (int column = 0; column < columns_.columns; ++column) {
      const vector_register held = f_.new_vector();
      lanes.load_widened(held, b.at(column), plan_.b_type);
      int row = 0;
      for (const vector_register& each : rows)
        dot(f_, sum(row++, column), f_.all(held), f_.all(each));
    }
  }

  // Leaves the four columns' sums in the lowest lane.
  void sum_across(int row) {
    assembler& code = f_.code();
    const vector_register held_high = f_.new_vector();
    const vector_register held_later = f_.new_vector();
    const Xbyak::Xmm& high = f_.all(held_high);
    const Xbyak::Xmm& later = f_.all(held_later);
    const Xbyak::Xmm& result = sum(row, 0);
    const auto add_pair = [&](const Xbyak::Xmm& both, int column) {
      code.vpunpckhdq(high, sum(row, column), sum(row, column + 1));
      code.vpunpckldq(both, sum(row, column), sum(row, column + 1));
      f_.add(plan_.has_integer_dots(), both, high);
    };
    add_pair(later, 2);
    add_pair(result, 0);
    code.vpunpckhqdq(high, result, later);
    code.vpunpcklqdq(result, result, later);
    f_.add(plan_.has_integer_dots(), result, high);
    for (int bytes = f_.vector_bytes() / 2; bytes >= lane_bytes; bytes /= 2) {
      f_.backend->extract(high, result, bytes, bytes);
      f_.add(plan_.has_integer_dots(), sized(result, bytes), sized(high, bytes));
    }
  }

  product_function& f_;
  walking_prefetcher& prefetcher_;
  const kernel_plan& plan_;
  const n_block& columns_;
  const accumulators& sums_;  // of the first column, and in the end of all
  accumulators others_;
};

}  // namespace

void inner_products(product_function& f, const n_block& columns, const accumulators& sums,
                    walking_prefetcher& prefetcher) {
  inner_tile(f, columns, sums, prefetcher).emit();
}

}  // namespace tilepack::jit
