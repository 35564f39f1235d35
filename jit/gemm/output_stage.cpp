// Turns a block of 32-bit sums into C, a row at a time.
// It uses AVX2 on every CPU, so that the stage rounds alike on all of them.
#include <cstddef>
#include <memory>

#include "jit/emit/function.hpp"
#include "jit/emit/value.hpp"
#include "jit/gemm/column_steps.hpp"
#include "jit/gemm/generator.hpp"

namespace tilepack::jit {
namespace {

using multiplying::output_call;
using Xbyak::Ymm;
using temporary = leased<Ymm>;

class output_kernel {
 public:
  explicit output_kernel(const multiplying::valid_product& valid)
      : valid_(valid), stage_(valid.output) {}

  std::vector<std::uint8_t> run() {
    const general_register rows_left = function_.new_general();
    code().mov(rows_left, call_field(offsetof(output_call, rows)));
    code().mov(sums_, call_field(offsetof(output_call, sums)));
    code().mov(c_, call_field(offsetof(output_call, c)));
    code().mov(row_sum_, call_field(offsetof(output_call, row_sums)));
    const Xbyak::Label next_row = code().L();
    for_each_column_step(function_, column_, offsetof(output_call, columns), [&](bool single) {
      single_ = single;
      emit_columns();
    });
    code().add(sums_, call_field(offsetof(output_call, sums_line_bytes)));
    code().add(c_, call_field(offsetof(output_call, c_line_bytes)));
    code().add(row_sum_, sizeof(std::int32_t));
    code().dec(rows_left);
    code().jnz(next_row);
    return function_.finish();
  }

 private:
  assembler& code() { return function_.code(); }
  static Xbyak::Xmm low(const Ymm& vector) { return Xbyak::Xmm(vector.getIdx()); }

  temporary broadcast(const Xbyak::Address& from) {
    temporary value = function_.new_ymm();
    code().vbroadcastss(value, from);
    return value;
  }

  Ymm constant(std::uint32_t bits) { return function_.hoisted_broadcast(bits); }

  // This step's columns of an array of 32-bit values.
  temporary columns_of(const Xbyak::Reg64& array) {
    if (single_) return broadcast(code().ptr[array + column_ * 4]);
    temporary values = function_.new_ymm();
    code().vmovups(values, code().ptr[array + column_ * 4]);
    return values;
  }

  temporary operand(std::size_t field_bytes, granularity count = granularity::per_column) {
    const general_register array = function_.new_general();
    code().mov(array, call_field(field_bytes));
    return count == granularity::per_column ? columns_of(array) : broadcast(code().ptr[array]);
  }

  void emit_columns() {
    const temporary x = columns_of(sums_);
    if (valid_.is_integer()) correct_integers(x);
    if (stage_.fixed_point != granularity::none) scale_fixed_point(x);
    if (valid_.goes_through_f32()) scale_floats(x);
    valid_.c_is_float() ? store_floats(x) : store_integers(x);
  }

  void correct_integers(const Ymm& x) {
    const auto subtract_product = [&](const temporary& a, const temporary& b) {
      code().vpmulld(a, a, b);
      code().vpsubd(x, x, a);
    };
    if (stage_.a_zero_point) {
      const temporary sums = operand(offsetof(output_call, column_sums));
      subtract_product(sums, broadcast(call_field(offsetof(output_call, a_zero_point))));
    }
    if (stage_.b_zero_points != granularity::none) {
      const temporary points = operand(offsetof(output_call, b_zero_points), stage_.b_zero_points);
      subtract_product(points, broadcast(code().ptr[row_sum_]));
    }
    if (stage_.bias == bias_type::s32) code().vpaddd(x, x, operand(offsetof(output_call, bias)));
  }

  // Any left shift, then gemmlowp's SaturatingRoundingDoublingHighMul, then its
  // RoundingDivideByPOT.
  void scale_fixed_point(const Ymm& x) {
    const temporary multiplier = operand(offsetof(output_call, multipliers), stage_.fixed_point);
    const temporary odd = function_.new_ymm();
    const temporary work = function_.new_ymm();
    const temporary shift = operand(offsetof(output_call, shifts), stage_.fixed_point);
    code().vpminsd(work, shift, constant(0));
    code().vpabsd(work, work);
    code().vpsllvd(x, x, work);
    code().vpmaxsd(shift, shift, constant(0));

    code().vpsrlq(odd, x, 32);
    code().vpsrlq(work, multiplier, 32);
    code().vpmuldq(odd, odd, work);
    code().vpmuldq(x, x, multiplier);
    code().vpsrlq(work, constant(1U << 30), 32);
    code().vpaddq(odd, odd, work);
    code().vpaddq(x, x, work);
    code().vpsrlq(x, x, 31);
    code().vpsllq(odd, odd, 1);
    code().vpblendd(x, x, odd, 0xAA);
    // Only the least number squared gives this pattern, and that saturates.
    code().vpcmpeqd(work, x, constant(0x80000000));
    code().vpxor(x, x, work);

    // Unsigned, the size has room for the half that rounds it.
    code().vpsllvd(work, constant(1), shift);
    code().vpsrld(work, work, 1);
    code().vpabsd(odd, x);
    code().vpaddd(odd, odd, work);
    code().vpsrlvd(odd, odd, shift);
    code().vpsignd(x, odd, x);
  }

  void scale_floats(const Ymm& x) {
    if (valid_.is_integer()) code().vcvtdq2ps(x, x);
    if (stage_.scales != granularity::none) {
      code().vmulps(x, x, operand(offsetof(output_call, scales), stage_.scales));
    }
    if (stage_.bias == bias_type::f32) code().vaddps(x, x, operand(offsetof(output_call, bias)));
  }

  Xbyak::Address c_address() {
    return code().ptr[c_ + column_ * static_cast<int>(valid_.c_element_bytes)];
  }

  temporary old_c() {
    if (valid_.c_type != data_type::bf16) return columns_of(c_);
    temporary values = function_.new_ymm();
    single_ ? code().vpbroadcastw(values, c_address()) : code().vpmovzxwd(values, c_address());
    code().vpslld(values, values, 16);
    return values;
  }

  void store_floats(const Ymm& x) {
    if (valid_.accumulate) code().vaddps(x, x, old_c());
    if (stage_.clamp) {
      // With a NaN these give their second source, so it stays a NaN.
      code().vmaxps(x, broadcast(call_field(offsetof(output_call, least_bits))), x);
      code().vminps(x, broadcast(call_field(offsetof(output_call, most_bits))), x);
    }
    if (valid_.c_type == data_type::bf16) round_to_bf16(x);
    store(x);
  }

  // In integers, since vcvtneps2bf16 would flush denormals. Packing gets the same bits from two
  // rows at once (jit/emit/encoder.cpp), but this stage has only one.
  void round_to_bf16(const Ymm& x) {
    const temporary rounded = function_.new_ymm();
    const temporary is_nan = function_.new_ymm();
    code().vpsrld(rounded, x, 16);
    code().vpand(rounded, rounded, constant(1));
    code().vpaddd(rounded, rounded, constant(0x7FFF));
    code().vpaddd(rounded, rounded, x);
    code().vcmpunordps(is_nan, x, x);
    code().vpor(x, x, constant(0x00400000));
    code().vblendvps(x, rounded, x, is_nan);
    code().vpsrld(x, x, 16);
  }

  void store_integers(const Ymm& x) {
    if (valid_.goes_through_f32()) {
      constexpr std::uint8_t nearest_even = 8;
      code().vmaxps(x, x, constant(0xCE800000));  // -2^30, also for a NaN
      code().vminps(x, x, constant(0x4E800000));
      code().vroundps(x, x, nearest_even);
      code().vcvttps2dq(x, x);
    }
    if (valid_.accumulate) code().vpaddd(x, x, old_c());
    code().vpmaxsd(x, x, broadcast(call_field(offsetof(output_call, least_bits))));
    code().vpminsd(x, x, broadcast(call_field(offsetof(output_call, most_bits))));
    if (valid_.c_element_bytes == 1) {
      code().vpaddd(x, x, broadcast(call_field(offsetof(output_call, c_zero_point))));
      code().vpand(x, x, constant(0xFF));
    }
    store(x);
  }

  // Each lane holds its element's bits, and zeros above them.
  void store(const Ymm& x) {
    const dim bytes = valid_.c_element_bytes;
    if (single_) {
      if (bytes == 4) return code().vmovd(c_address(), low(x));
      return bytes == 2 ? code().vpextrw(c_address(), low(x), 0)
                        : code().vpextrb(c_address(), low(x), 0);
    }
    if (bytes == 4) return code().vmovups(c_address(), x);
    const temporary high = function_.new_ymm();
    code().vextracti128(low(high), x, 1);
    code().vpackusdw(low(x), low(x), low(high));
    if (bytes == 2) return code().vmovups(c_address(), low(x));
    code().vpackuswb(low(x), low(x), low(x));
    code().vmovq(c_address(), low(x));
  }

  const multiplying::valid_product& valid_;
  const output_stage& stage_;
  function function_;
  Xbyak::Reg64 sums_ = function::argument(0);
  Xbyak::Reg64 c_ = function::argument(1);
  general_register row_sum_ = function_.new_general();
  general_register column_ = function_.new_general();
  bool single_ = false;  // the step being emitted takes one column, and not eight
};

}  // namespace

std::vector<std::uint8_t> generate_output_stage(const multiplying::valid_product& valid) {
  return std::make_unique<output_kernel>(valid)->run();
}

}  // namespace tilepack::jit
