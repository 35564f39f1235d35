#include "src/gemm/reference.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include <tilepack/reference.hpp>

#include "src/core/numbers.hpp"
#include "src/gemm/buffers.hpp"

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
  return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(matrix, index)} << 16);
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

// One element of C, from its products to its store.
class c_element {
 public:
  c_element(const multiplying::valid_product& valid, const multiplying::product& shape,
            const gemm_args& args, dim m, dim n)
      : valid_(valid), shape_(shape), args_(args), m_(m), n_(n), index_(m * shape.ldc + n) {}

  void compute() const {
    if (!valid_.is_integer()) return finish_float(float_sum());
    const std::int32_t sum = integer_sum();
    if (valid_.goes_through_f32()) return finish_float(static_cast<float>(sum));
    finish_integer(sum);
  }

 private:
  // Calls `visit(term, index in A, index in B)` for each product of the sum.
  template <class Visit>
  void for_each_product(Visit visit) const {
    const geometry& b = shape_.b;
    for (dim term = 0; term < shape_.terms; ++term) {
      for (dim k = 0; k < b.k; ++k) {
        visit(multiplying::term_of(args_, term), m_ * shape_.lda + k,
              valid_.b_is_plain ? b.source_offset(k, n_) : b.packed_offset(k, n_));
      }
    }
  }

  float float_sum() const {
    double sum = 0;
    for_each_product([&](const gemm_term& term, dim a, dim b) {
      sum += double{float_at(term.a, valid_.a_type, a)} * float_at(term.b, valid_.b_type(), b);
    });
    return static_cast<float>(sum);
  }

  // (a - za)(b - zb) is ab - zb (a - za) - za b, and a packed B comes with that last b summed.
  std::int32_t integer_sum() const {
    const output_stage& stage = valid_.output;
    const output_operands& given = args_.output;
    const auto za = static_cast<std::uint32_t>(stage.a_zero_point ? given.a_zero_point : 0);
    const std::uint32_t zb =
        stage.b_zero_points == granularity::none
            ? 0
            : operand<std::uint32_t>(given.b_zero_points, stage.b_zero_points, n_);
    std::uint32_t sum = 0;
    for_each_product([&](const gemm_term& term, dim a_index, dim b_index) {
      const std::uint32_t a = integer_at(term.a, valid_.a_type, a_index);
      const std::uint32_t b = integer_at(term.b, valid_.b_type(), b_index);
      sum += a * b - zb * (a - za) - (valid_.sums_b_itself() ? za * b : 0);
    });
    if (stage.a_zero_point && !valid_.sums_b_itself()) {
      sum -= za * load<std::uint32_t>(given.column_sums, n_);
    }
    if (stage.bias == bias_type::s32) sum += load<std::uint32_t>(given.bias, n_);
    if (stage.fixed_point == granularity::none) return static_cast<std::int32_t>(sum);
    return scale_fixed_point(sum, operand<std::int32_t>(given.multipliers, stage.fixed_point, n_),
                             operand<std::int32_t>(given.shifts, stage.fixed_point, n_));
  }

  void finish_float(float value) const {
    const output_stage& stage = valid_.output;
    if (stage.scales != granularity::none) {
      value *= operand<float>(args_.output.scales, stage.scales, n_);
    }
    if (stage.bias == bias_type::f32) value += load<float>(args_.output.bias, n_);
    if (!valid_.c_is_float()) {
      // Far beyond a byte, and within 32 bits. A NaN becomes the least.
      constexpr float limit = 0x1p30F;
      value = std::isnan(value) ? -limit : std::clamp(value, -limit, limit);
      return finish_integer(static_cast<std::int32_t>(std::nearbyint(value)));
    }
    if (valid_.accumulate) value += float_at(args_.c, valid_.c_type, index_);
    const multiplying::output_bounds bounds = multiplying::bounds_of(valid_, args_.output);
    value = std::clamp(value, static_cast<float>(bounds.least), static_cast<float>(bounds.most));
    if (valid_.c_type == data_type::f32) return store(args_.c, index_, value);
    store(args_.c, index_, static_cast<std::uint16_t>(encode(row_of(valid_.c_type), value)));
  }

  void finish_integer(std::int32_t value) const {
    const multiplying::output_bounds bounds = multiplying::bounds_of(valid_, args_.output);
    const auto clamped = [&](std::int64_t wide) {
      return std::min(std::max(wide, static_cast<std::int64_t>(bounds.least)),
                      static_cast<std::int64_t>(bounds.most));
    };
    if (valid_.c_type != data_type::s32) {
      const std::int64_t shifted = std::int64_t{value} + args_.output.c_zero_point;
      return store(args_.c, index_, static_cast<std::uint8_t>(clamped(shifted)));
    }
    if (valid_.accumulate) {
      value = static_cast<std::int32_t>(std::int64_t{value} + load<std::int32_t>(args_.c, index_));
    }
    store(args_.c, index_, static_cast<std::int32_t>(clamped(value)));
  }

  const multiplying::valid_product& valid_;
  const multiplying::product& shape_;
  const gemm_args& args_;
  dim m_;
  dim n_;
  dim index_;
};

void multiply_checked(const multiplying::valid_product& valid, const gemm_args& args) {
  const ieee_arithmetic modes;
  const multiplying::product shape = multiplying::measure(valid, args);
  const gemm_sizes needed = multiplying::sizes_of(valid, shape);
  multiplying::check_pointers(args, needed);
  multiplying::check_shifts(args, needed);
  multiplying::check_operands(valid, args.output);
  multiply_range(valid, shape, args);
}

}  // namespace

void multiply_range(const multiplying::valid_product& valid, const multiplying::product& shape,
                    const gemm_args& args) {
  const bool adds_nothing = valid.accumulate && (shape.b.k == 0 || shape.terms == 0);
  if (shape.empty() || (adds_nothing && !valid.has_output_stage())) return;
  for (dim m = shape.range.m_begin; m < shape.range.m_end; ++m) {
    for (dim n = shape.range.n_begin; n < shape.range.n_end; ++n) {
      c_element(valid, shape, args, m, n).compute();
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
