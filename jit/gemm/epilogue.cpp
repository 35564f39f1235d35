#include "jit/gemm/epilogue.hpp"

#include <functional>

#include "jit/emit/cursor.hpp"
#include "jit/emit/encoder.hpp"
#include "jit/emit/float_bits.hpp"
#include "jit/gemm/epilogue_math.hpp"

namespace tilepack::jit {
namespace {

using multiplying::origin;
using Xbyak::Xmm;

using operand_field = origin kernel_args::*;
using combiner = std::function<void(const Xmm& sum, const Xmm& operand)>;

struct matrix {
  operand_field first;
  value ld_bytes;
  data_type type;

  int element_bytes() const { return row_of(type).bits / 8; }
};

class epilogue {
 public:
  epilogue(product_function& f, const n_block& columns, const accumulators& sums, const value& rows)
      : f_(f),
        code_(f.code()),
        steps_(f.plan.epilogue),
        columns_(columns),
        sums_(sums),
        rows_(rows) {}

  void emit() {
    if (!f_.plan.takes_partials) return run_steps();
    const matrix partials{&kernel_args::partials, argument(&kernel_args::partials_ld_bytes),
                          steps_.accumulator_type};
    if_at_least(f_, argument(&kernel_args::adds_partials), 1,
                [&] { with_matrix(partials, adding(steps_.has_integer_accumulators())); });
    if (!f_.plan.has_epilogue()) return store(partials);
    if_at_least(
        f_, argument(&kernel_args::keeps_partials), 1, [&] { store(partials); },
        [&] { run_steps(); });
  }

  void load_c() const {
    for_each_row_of(c(), [&](int row, const Xbyak::RegExp& first) {
      for (int vector = 0; vector < sums_.vectors(); ++vector) {
        columns_.lanes(vector).load(sums_.at(row, vector), moved(first, vector * f_.vector_bytes()),
                                    word_bytes);
      }
    });
  }

 private:
  void run_steps() {
    if (f_.plan.starts_from_c()) return store(c());
    if (steps_.has_integer_accumulators()) correct_integers();
    if (steps_.fixed_point != granularity::none) scale_in_fixed_point();
    if (steps_.goes_through_f32()) run_float_steps();
    steps_.c_is_float() ? clamp_floats() : make_integers();
    store(c());
  }

  void correct_integers() {
    if (f_.plan.flips_b()) with_rows(&kernel_args::row_offsets, adding(true));
    if (steps_.needs_column_sums()) {
      subtract_products(&kernel_args::column_sums, granularity::per_column,
                        steps_.row_zero_points ? &kernel_args::row_zero_points : nullptr);
    }
    if (steps_.b_zero_points != granularity::none) {
      subtract_products(&kernel_args::b_zero_points, steps_.b_zero_points, &kernel_args::row_sums);
    }
    if (steps_.bias_type == data_type::s32)
      with_columns(&kernel_args::bias, data_type::s32, adding(true));
  }

  // Of a value for each column, and one for each row or else A's zero point.
  void subtract_products(operand_field by_column, granularity count, operand_field by_row) {
    const vector_register product = f_.new_vector();
    const general_register rows =
        by_row != nullptr ? f_.pointer(argument(by_row), f_.row, word_bytes) : f_.new_general();
    for (int vector = 0; vector < sums_.vectors(); ++vector) {
      const vector_register factor = column_values(by_column, data_type::s32, count, vector);
      for_each_row([&](int row) {
        code_.vbroadcastss(
            f_.all(product),
            code_.ptr[by_row != nullptr ? moved(rows, row * word_bytes)
                                        : argument_address(&kernel_args::a_zero_point)]);
        code_.vpmulld(f_.all(product), f_.all(product), f_.all(factor));
        code_.vpsubd(sums_.at(row, vector), sums_.at(row, vector), f_.all(product));
      });
    }
  }

  void scale_in_fixed_point() {
    for (int vector = 0; vector < sums_.vectors(); ++vector) {
      const vector_register multiplier =
          column_values(&kernel_args::multipliers, data_type::s32, steps_.fixed_point, vector);
      const vector_register shift =
          column_values(&kernel_args::shifts, data_type::s32, steps_.fixed_point, vector);
      for_each_row([&](int row) {
        scale_fixed_point(f_.words, sums_.at(row, vector), f_.all(multiplier), f_.all(shift));
      });
    }
  }

  void run_float_steps() {
    const combiner multiplying = [&](const Xmm& sum, const Xmm& by) { code_.vmulps(sum, sum, by); };
    if (steps_.has_integer_accumulators())
      for_each_sum([&](const Xmm& x) { code_.vcvtdq2ps(x, x); });
    if (steps_.scales != granularity::none)
      with_columns(&kernel_args::scales, data_type::f32, multiplying, steps_.scales);
    if (steps_.row_scales) with_rows(&kernel_args::row_scales, multiplying);
    if (steps_.has_float_bias()) with_columns(&kernel_args::bias, steps_.bias_type, adding(false));
    if (steps_.accumulate) with_matrix(c(), adding(false));
    if (steps_.activation != activation_function::none) {
      for_each_sum([&](const Xmm& x) { activate(f_.words, x, steps_.activation); });
    }
    if (steps_.second == second_matrix::none) return;
    with_matrix({&kernel_args::second, argument(&kernel_args::second_ld_bytes), steps_.second_type},
                steps_.second == second_matrix::add ? adding(false) : multiplying);
  }

  // With a NaN these give their second source, so it stays a NaN.
  void clamp_floats() {
    if (!steps_.clamp) return;
    const vector_register least = scalar(argument_address(&kernel_args::least_bits));
    const vector_register most = scalar(argument_address(&kernel_args::most_bits));
    for_each_sum([&](const Xmm& x) {
      code_.vmaxps(x, f_.all(least), x);
      code_.vminps(x, f_.all(most), x);
    });
  }

  void make_integers() {
    const bool is_byte = steps_.c_type != data_type::s32;
    if (steps_.accumulate) with_matrix(c(), adding(true));
    if (!is_byte && !steps_.clamp) return;
    const vector_register least = scalar(argument_address(&kernel_args::least_bits));
    const vector_register most = scalar(argument_address(&kernel_args::most_bits));
    const vector_register zero_point = scalar(argument_address(&kernel_args::c_zero_point));
    for_each_sum([&](const Xmm& x) {
      if (steps_.goes_through_f32()) {
        // What is still out of range, and a NaN, converts to the least number.
        const vector_register limit = f_.new_vector();
        code_.vmovups(f_.all(limit), f_.words.each(bits_of(0x1p30F)));
        code_.vminps(x, f_.all(limit), x);
        code_.vcvtps2dq(x, x);
      }
      code_.vpmaxsd(x, x, f_.all(least));
      code_.vpminsd(x, x, f_.all(most));
      if (is_byte) code_.vpaddd(x, x, f_.all(zero_point));
    });
  }

  void store(const matrix& to) {
    for_each_row_of(to, [&](int row, const Xbyak::RegExp& first) {
      for (int vector = 0; vector < sums_.vectors(); ++vector) {
        const Xmm& x = sums_.at(row, vector);
        const Xbyak::RegExp place = moved(first, vector * f_.plan.lanes() * to.element_bytes());
        if (to.type == data_type::bf16 && vector + 1 < sums_.vectors() &&
            columns_.lanes(vector + 1).is_whole()) {
          encode_bf16_in_order(f_.words, x, sums_.at(row, ++vector));
          code_.vmovups(code_.ptr[place], x);
          continue;
        }
        if (to.type == data_type::bf16) encode_bf16_in_order(f_.words, x, x);
        if (to.type == data_type::f16) code_.vcvtps2ph(sized(x, f_.vector_bytes() / 2), x, 0);
        if (to.element_bytes() == 1) f_.words.separate(x, 1);
        columns_.lanes(vector).store(place, x, to.element_bytes());
      }
    });
  }

  // The rest brings operands to the accumulators.

  matrix c() const { return {&kernel_args::c, f_.shape(&block::ldc_bytes), steps_.c_type}; }

  combiner adding(bool integers) const {
    return [this, integers](const Xmm& sum, const Xmm& term) { f_.add(integers, sum, term); };
  }

  void for_each_row(const std::function<void(int)>& emit) const {
    for_each_below(f_, rows_, sums_.rows(), emit);
  }

  void for_each_sum(const std::function<void(const Xmm&)>& emit) const {
    for_each_row([&](int row) {
      for (int vector = 0; vector < sums_.vectors(); ++vector) emit(sums_.at(row, vector));
    });
  }

  void for_each_row_of(const matrix& of,
                       const std::function<void(int, const Xbyak::RegExp&)>& emit) const {
    const general_register first = f_.pointer(argument(of.first), f_.column, of.element_bytes());
    add_to(f_, first, f_.row, of.ld_bytes);
    cursor place(f_, first);
    for_each_row([&](int row) {
      if (row > 0) place.advance(of.ld_bytes);
      emit(row, moved(first, to_int32(place.displacement())));
    });
  }

  vector_register scalar(const Xbyak::RegExp& from) const {
    vector_register held = f_.new_vector();
    code_.vbroadcastss(f_.all(held), code_.ptr[from]);
    return held;
  }

  vector_register column_values(operand_field array, data_type type, granularity count,
                                int vector) const {
    if (count == granularity::per_tensor) return scalar(f_.pointer(argument(array)));
    const int element_bytes = row_of(type).bits / 8;
    const general_register first = f_.pointer(argument(array), f_.column, element_bytes);
    vector_register held = f_.new_vector();
    columns_.lanes(vector).load_widened(
        held, moved(first, vector * f_.plan.lanes() * element_bytes), type);
    return held;
  }

  void with_columns(operand_field array, data_type type, const combiner& combine,
                    granularity count = granularity::per_column) const {
    for (int vector = 0; vector < sums_.vectors(); ++vector) {
      const vector_register values = column_values(array, type, count, vector);
      for_each_row([&](int row) { combine(sums_.at(row, vector), f_.all(values)); });
    }
  }

  void with_rows(operand_field array, const combiner& combine) const {
    const general_register first = f_.pointer(argument(array), f_.row, word_bytes);
    for_each_row([&](int row) {
      const vector_register number = scalar(moved(first, row * word_bytes));
      for (int vector = 0; vector < sums_.vectors(); ++vector)
        combine(sums_.at(row, vector), f_.all(number));
    });
  }

  void with_matrix(const matrix& of, const combiner& combine) const {
    const vector_register values = f_.new_vector();
    for_each_row_of(of, [&](int row, const Xbyak::RegExp& first) {
      for (int vector = 0; vector < sums_.vectors(); ++vector) {
        columns_.lanes(vector).load_widened(
            values, moved(first, vector * f_.plan.lanes() * of.element_bytes()), of.type);
        combine(sums_.at(row, vector), f_.all(values));
      }
    });
  }

  product_function& f_;
  assembler& code_;
  const multiplying::epilogue_steps& steps_;
  const n_block& columns_;
  const accumulators& sums_;
  value rows_;
};

}  // namespace

void load_c(product_function& f, const n_block& columns, const accumulators& sums) {
  epilogue(f, columns, sums, sums.rows()).load_c();
}

void finish_tile(product_function& f, const n_block& columns, const accumulators& sums,
                 const value& rows) {
  epilogue(f, columns, sums, rows).emit();
}

}  // namespace tilepack::jit
