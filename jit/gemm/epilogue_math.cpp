#include "jit/gemm/epilogue_math.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>

#include "jit/emit/float_bits.hpp"
#include "src/gemm/activations.hpp"

namespace tilepack::jit {
namespace {

void evaluate(const tile_columns& c, const Xbyak::Xmm& result, std::span<const float> polynomial,
              const Xbyak::Xmm& x) {
  c.code().vmovups(result, c.each(bits_of(polynomial.front())));
  for (const float term : polynomial.subspan(1))
    c.code().vfmadd213ps(result, x, c.each(bits_of(term)));
}

Xbyak::Address each_pair(const tile_columns& c, std::uint64_t bits) {
  std::array<std::uint64_t, 8> pairs{};
  pairs.fill(bits);
  return c.backend().constant(std::bit_cast<vector_constant>(pairs));
}

// With a NaN, vmaxps gives its second source.
void raise_to(const tile_columns& c, const Xbyak::Xmm& x, float least) {
  const vector_register bound = c.owner().new_vector();
  c.code().vmovups(c.all(bound), c.each(bits_of(least)));
  c.code().vmaxps(x, c.all(bound), x);
}

}  // namespace

void activate(const tile_columns& words, const Xbyak::Xmm& x, activation_function function) {
  namespace numbers = multiplying::activations;
  if (function == activation_function::relu) return raise_to(words, x, 0);
  raise_to(words, x, std::numeric_limits<float>::lowest());  // infinity over infinity is no zero
  assembler& code = words.code();
  const auto each = [&](float number) { return words.each(bits_of(number)); };
  const std::array held{words.owner().new_vector(), words.owner().new_vector(),
                        words.owner().new_vector()};
  const Xbyak::Xmm& exponent = words.all(held[0]);
  const Xbyak::Xmm& whole = words.all(held[1]);
  const Xbyak::Xmm& work = words.all(held[2]);

  const std::span<const float> polynomial = numbers::polynomial_of(function);
  if (polynomial.size() > 1) {
    code.vmulps(work, x, x);
    code.vminps(work, work, each(numbers::most_square));
  }
  evaluate(words, exponent, polynomial, work);
  code.vmulps(exponent, exponent, x);
  code.vminps(exponent, exponent, each(numbers::most_exponent));
  code.vmaxps(exponent, exponent, each(numbers::least_exponent));

  code.vaddps(whole, exponent, each(numbers::rounder));
  code.vsubps(work, whole, each(numbers::rounder));
  code.vsubps(exponent, exponent, work);
  evaluate(words, work, numbers::power_of_two, exponent);
  words.shift(whole, whole, mantissa_bits);
  code.vpaddd(work, work, whole);
  code.vaddps(work, work, each(1));
  code.vdivps(x, x, work);
}

void scale_fixed_point(const tile_columns& words, const Xbyak::Xmm& x, const Xbyak::Xmm& multiplier,
                       const Xbyak::Xmm& shift) {
  assembler& code = words.code();
  const std::array held{words.owner().new_vector(), words.owner().new_vector()};
  const Xbyak::Xmm& odd = words.all(held[0]);
  const Xbyak::Xmm& work = words.all(held[1]);
  code.vpminsd(work, shift, words.each(0));
  code.vpabsd(work, work);
  code.vpsllvd(x, x, work);

  code.vpsrlq(odd, x, 32);
  code.vpsrlq(work, multiplier, 32);
  code.vpmuldq(odd, odd, work);
  code.vpmuldq(x, x, multiplier);
  code.vpaddq(odd, odd, each_pair(words, 1U << 30));
  code.vpaddq(x, x, each_pair(words, 1U << 30));
  code.vpsrlq(x, x, 31);
  code.vpsllq(odd, odd, 1);
  code.vandps(x, x, each_pair(words, 0xFFFFFFFF));
  code.vandps(odd, odd, each_pair(words, 0xFFFFFFFF00000000));
  words.merge(x, odd);
  // Only the least number squared gives the least number, and that saturates.
  code.vpsubd(x, x, words.each(1));
  code.vpminsd(x, x, words.each(0x7FFFFFFE));
  code.vpaddd(x, x, words.each(1));

  // Twice the size still fits without a sign, so its last bit can round it.
  code.vpsrad(odd, x, 31);
  code.vpabsd(x, x);
  code.vpaddd(x, x, x);
  code.vpmaxsd(work, shift, words.each(0));
  code.vpsrlvd(x, x, work);
  code.vpaddd(x, x, words.each(1));
  words.shift(x, x, -1);
  code.vxorps(x, x, odd);
  code.vpsubd(x, x, odd);
}

}  // namespace tilepack::jit
