#include "src/gemm/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include <tilepack/reference.hpp>

#include "src/core/elements.hpp"
#include "src/gemm/activations.hpp"
#include "src/gemm/buffers.hpp"
#include "src/gemm/output_rules.hpp"
#include "src/gemm/quantized_a.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {
namespace {

template <class T>
T load(const void* array, dim index) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(array) + index * dim{sizeof value},
              sizeof value);
  return value;
}

template <class T>
void store(void* array, dim index, T value) {
  std::memcpy(static_cast<std::byte*>(array) + index * dim{sizeof value}, &value, sizeof value);
}

template <class T>
T operand(const void* array, granularity count, dim column) {
  return load<T>(array, count == granularity::per_column ? column : 0);
}

float float_at(const void* matrix, data_type type, dim index) {
  if (type == data_type::f32) return load<float>(matrix, index);
  return decode(row_of(type), load<std::uint16_t>(matrix, index));
}

// Integers are unsigned here, because they wrap at 32 bits.
std::uint32_t integer_at(const void* matrix, data_type type, dim index) {
  if (type == data_type::u8) return load<std::uint8_t>(matrix, index);
  return static_cast<std::uint32_t>(load<std::int8_t>(matrix, index));
}

// As gemmlowp: the doubled high half with ties upward, then a shift with ties away from zero.
std::int32_t scale_fixed_point(std::uint32_t sum, std::int32_t multiplier, std::int32_t shift) {
  const std::int64_t value = static_cast<std::int32_t>(sum << std::max(-shift, 0));
  shift = std::max(shift, 0);
  const std::int64_t high = std::min<std::int64_t>((value * multiplier + (1 << 30)) >> 31,
                                                   std::numeric_limits<std::int32_t>::max());
  const std::int64_t size = (std::abs(high) + (std::int64_t{1} << shift >> 1)) >> shift;
  return static_cast<std::int32_t>(high < 0 ? -size : size);
}

float polynomial_at(std::span<const float> terms, float x) {
  float sum = terms.front();
  for (const float term : terms.subspan(1)) sum = std::fma(sum, x, term);
  return sum;
}

float activate(activation_function function, float x) {
  namespace numbers = multiplying::activations;
  if (function == activation_function::none || std::isnan(x)) return x;
  if (function == activation_function::relu) return x < 0 ? 0 : x;
  x = std::max(x, std::numeric_limits<float>::lowest());
  const float slope =
      polynomial_at(numbers::polynomial_of(function), std::min(x * x, numbers::most_square));
  const float exponent = std::clamp(slope * x, numbers::least_exponent, numbers::most_exponent);
  const float whole = std::nearbyint(exponent);
  return x / (std::ldexp(polynomial_at(numbers::power_of_two, exponent - whole),
                         static_cast<int>(whole)) +
              1);
}

// One element of C, from its products to its store.
class c_element {
 public:
  c_element(const multiplying::valid_product& valid, const multiplying::product& shape,
            const multiplying::selection& part, const gemm_args& args, dim m, dim n)
      : valid_(valid), shape_(shape), part_(part), args_(args), m_(m), n_(n) {}

  void compute() const {
    if (!steps_.has_integer_accumulators()) return finish_float(float_sum());
    const std::int32_t sum = integer_sum();
    if (steps_.goes_through_f32()) return finish_float(static_cast<float>(sum));
    finish_integer(sum);
  }

 private:
  dim a_index(dim k) const { return m_ * shape_.lda + k; }
  dim b_index(dim k) const {
    return valid_.b_is_plain ? shape_.b.source_offset(k, n_) : shape_.b.packed_offset(k, n_);
  }

  double float_of_b(const void* b, dim k) const {
    if (valid_.b_scales()) return real_value(shape_.b, valid_.b_type(), b, k, n_);
    return float_at(b, valid_.b_type(), b_index(k));
  }

  // Rows [first, end) of K, which are one group of A.
  double quantized_sum(const gemm_term& term, dim first, dim end) const {
    float size = multiplying::least_size_of_a;
    for (dim k = first; k < end; ++k) {
      const float a = float_at(term.a, valid_.a_type, a_index(k));
      if (!std::isfinite(a)) return std::numeric_limits<double>::quiet_NaN();
      size = std::max(size, std::abs(a));
    }
    const float inverse = multiplying::most_code_of_a / size;
    double sum = 0;
    for (dim k = first; k < end; ++k) {
      sum += std::nearbyint(float_at(term.a, valid_.a_type, a_index(k)) * inverse) *
             float_of_b(term.b, k);
    }
    return sum * (size / multiplying::most_code_of_a);
  }

  float float_sum() const {
    const dim step = valid_.quantizes_a
                         ? multiplying::a_group_rows(valid_.b_scales().value_or(group_scales{}))
                         : 1;
    double sum = 0;
    for (dim index = 0; index < part_.terms; ++index) {
      const gemm_term term = multiplying::term_of(args_, index);
      for (dim k = 0; k < shape_.b.k; k += step) {
        sum += valid_.quantizes_a
                   ? quantized_sum(term, k, std::min(k + step, shape_.b.k))
                   : float_at(term.a, valid_.a_type, a_index(k)) * float_of_b(term.b, k);
      }
    }
    return static_cast<float>(sum);
  }

  // (a - za)(b - zb) is ab - zb (a - za) - za b, and a packed B comes with that last b summed.
  std::int32_t integer_sum() const {
    const auto za = steps_.row_zero_points ? load<std::uint32_t>(given_.row_zero_points, m_)
                                           : static_cast<std::uint32_t>(given_.a_zero_point);
    const std::uint32_t zb =
        steps_.b_zero_points == granularity::none
            ? 0
            : operand<std::uint32_t>(given_.b_zero_points, steps_.b_zero_points, n_);
    std::uint32_t sum = 0;
    for (dim index = 0; index < part_.terms; ++index) {
      const gemm_term term = multiplying::term_of(args_, index);
      for (dim k = 0; k < shape_.b.k; ++k) {
        const std::uint32_t a = integer_at(term.a, valid_.a_type, a_index(k));
        const std::uint32_t b = integer_at(term.b, valid_.b_type(), b_index(k));
        sum += a * b - zb * (a - za) - (valid_.b_is_plain ? za * b : 0);
      }
    }
    if (steps_.needs_column_sums() && !valid_.b_is_plain)
      sum -= za * load<std::uint32_t>(given_.column_sums, n_);
    if (steps_.bias_type == data_type::s32) sum += load<std::uint32_t>(given_.bias, n_);
    if (steps_.fixed_point == granularity::none) return static_cast<std::int32_t>(sum);
    return scale_fixed_point(sum, operand<std::int32_t>(given_.multipliers, steps_.fixed_point, n_),
                             operand<std::int32_t>(given_.shifts, steps_.fixed_point, n_));
  }

  void finish_float(float value) const {
    if (steps_.scales != granularity::none)
      value *= operand<float>(given_.scales, steps_.scales, n_);
    if (steps_.row_scales) value *= load<float>(given_.row_scales, m_);
    if (steps_.has_float_bias()) value += float_at(given_.bias, steps_.bias_type, n_);
    if (steps_.accumulate) value += float_at(args_.c, steps_.c_type, index_);
    value = activate(steps_.activation, value);
    if (steps_.second != second_matrix::none) {
      const float other = float_at(given_.second, steps_.second_type, m_ * part_.second_ld + n_);
      value = steps_.second == second_matrix::add ? value + other : value * other;
    }
    if (!steps_.c_is_float()) {
      // Far beyond a byte, and within 32 bits. A NaN becomes the least.
      constexpr float limit = 0x1p30F;
      value = std::isnan(value) ? -limit : std::clamp(value, -limit, limit);
      return finish_integer(static_cast<std::int32_t>(std::nearbyint(value)));
    }
    const multiplying::output_bounds bounds = multiplying::bounds_of(steps_, given_);
    value = std::clamp(value, static_cast<float>(bounds.least), static_cast<float>(bounds.most));
    if (steps_.c_type == data_type::f32) return store(args_.c, index_, value);
    store(args_.c, index_, static_cast<std::uint16_t>(encode(row_of(steps_.c_type), value)));
  }

  void finish_integer(std::int32_t value) const {
    const multiplying::output_bounds bounds = multiplying::bounds_of(steps_, given_);
    const auto clamped = [&](std::int64_t wide) {
      return std::min(std::max(wide, static_cast<std::int64_t>(bounds.least)),
                      static_cast<std::int64_t>(bounds.most));
    };
    if (steps_.c_type != data_type::s32) {
      const std::int64_t shifted = std::int64_t{value} + given_.c_zero_point;
      return store(args_.c, index_, static_cast<std::uint8_t>(clamped(shifted)));
    }
    if (steps_.accumulate) {
      value = static_cast<std::int32_t>(std::int64_t{value} + load<std::int32_t>(args_.c, index_));
    }
    store(args_.c, index_, static_cast<std::int32_t>(clamped(value)));
  }

  const multiplying::valid_product& valid_;
  const multiplying::product& shape_;
  const multiplying::selection& part_;
  const gemm_args& args_;
  dim m_;
  dim n_;
  const multiplying::epilogue_steps& steps_ = valid_.steps;
  const output_operands& given_ = args_.output;
  dim index_ = m_ * shape_.ldc + n_;
};

void multiply_checked(const multiplying::valid_product& valid, const gemm_args& args) {
  const ieee_arithmetic modes;
  const multiplying::product shape = multiplying::measure(valid, args.shape);
  const multiplying::selection part = multiplying::select(valid, shape, args);
  const gemm_sizes needed = multiplying::sizes_of(valid, shape, part);
  multiplying::check_pointers(args, needed);
  multiplying::check_shifts(args, needed);
  multiplying::check_operands(valid.steps, args.output);
  if (!multiplying::changes_nothing(valid, shape, part)) multiply_range(valid, shape, part, args);
}

}  // namespace

void multiply_range(const multiplying::valid_product& valid, const multiplying::product& shape,
                    const multiplying::selection& part, const gemm_args& args) {
  for (dim m = part.range.m_begin; m < part.range.m_end; ++m) {
    for (dim n = part.range.n_begin; n < part.range.n_end; ++n) {
      c_element(valid, shape, part, args, m, n).compute();
    }
  }
}

void multiply(const gemm_desc& desc, const gemm_args& args) {
  multiply_checked(multiplying::validate(desc), args);
}

void multiply(const matmul_desc& desc, const gemm_args& args) {
  multiply_checked(multiplying::validate(desc), args);
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
