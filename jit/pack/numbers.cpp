#include "jit/pack/numbers.hpp"

#include <bit>
#include <cstdint>

namespace tilepack::jit {
namespace {

using layout::data_type_row;
using layout::encoding;

constexpr std::uint32_t sign_bit = 0x80000000;
constexpr std::uint32_t exponent_bits = 0x7F800000;
constexpr std::uint32_t quiet_bit = 0x00400000;
constexpr std::uint32_t high_half = 0xFFFF0000;
constexpr int mantissa_bits = 23;

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

// Added to a small float's exponent and mantissa, once they stand where an f32 has its own.
std::uint32_t rebias(const data_type_row& type) {
  return static_cast<std::uint32_t>(127 - type.bias()) << mantissa_bits;
}
std::uint32_t least_normal(const data_type_row& type) {
  return rebias(type) + (1U << mantissa_bits);
}

class decoder {
 public:
  decoder(const tile_columns& columns, const data_type_row& type, const word& from, int row)
      : c_(columns),
        code_(columns.code()),
        type_(type),
        from_(from.bits),
        first_bit_((row - from.first_row) * type.bits),
        is_last_(row == from.first_row + from.rows - 1) {}

  void into(const Xbyak::Xmm& x, bool keeps_nans) const {
    if (type_.is_integer()) return integer(x);
    if (type_.code == encoding::power_of_two) return power_of_two(x);
    if (type_.code != encoding::ieee) return small_float(x, keeps_nans);
    if (type_.bias() != 127) return half_float(x);
    if (first_bit_ != 0) return c_.keep(x, from_, high_half);
    c_.shift(x, from_, word_bits - type_.bits);
  }

 private:
  // The code alone, from bit `to_bit` on.
  void isolate(const Xbyak::Xmm& x, int to_bit) const {
    c_.shift(x, from_, to_bit - first_bit_);
    if (!is_last_ || (first_bit_ != 0 && to_bit != 0)) c_.keep(x, x, type_.mask() << to_bit);
  }

  void integer(const Xbyak::Xmm& x) const {
    const int spare_bits = word_bits - type_.bits;
    if (type_.code == encoding::signed_integer && spare_bits != 0) {
      c_.shift(x, from_, spare_bits - first_bit_);
      code_.vpsrad(x, x, static_cast<std::uint8_t>(spare_bits));
    } else {
      isolate(x, 0);
    }
    code_.vcvtdq2ps(x, x);
  }

  // Code 0 is a denormal, and the last one would be infinity, which times zero is NaN.
  void power_of_two(const Xbyak::Xmm& x) const {
    isolate(x, mantissa_bits);
    const vector_register zero_or_nan = c_.owner().new_vector();
    code_.vmulps(c_.all(zero_or_nan), x, c_.each(0));
    code_.vpmaxud(x, x, c_.each(1U << (mantissa_bits - 1)));
    code_.vaddps(x, x, c_.all(zero_or_nan));
  }

  // f8_e5m2 is the upper byte of an f16.
  void half_float(const Xbyak::Xmm& x) const {
    isolate(x, 16 - type_.bits);
    c_.separate(x, 2);
    code_.vcvtph2ps(x, sized(x, c_.vector_bytes() / 2));
  }

  // Never through an f32 denormal, which takes Intel CPUs a hundred cycles.
  void small_float(const Xbyak::Xmm& x, bool keeps_nans) const {
    const vector_register held_sign = c_.owner().new_vector();
    const vector_register held_other = c_.owner().new_vector();
    const Xbyak::Xmm sign = c_.all(held_sign);
    const Xbyak::Xmm other = c_.all(held_other);
    const int lowest_bit = mantissa_bits - type_.mantissa_bits;
    const std::uint32_t magnitude_bits = (type_.sign_bit() - 1) << lowest_bit;
    c_.shift(sign, from_, word_bits - type_.bits - first_bit_);
    c_.keep(sign, sign, sign_bit);
    c_.shift(x, from_, lowest_bit - first_bit_);
    c_.keep(x, x, magnitude_bits);

    // Read as a normal number t, a denormal is really 2t less the least normal number. That is
    // below t for a denormal, and for no other.
    code_.vpaddd(other, x, c_.each(least_normal(type_)));
    code_.vsubps(other, other, c_.each(least_normal(type_)));
    if (type_.code == encoding::one_nan) {
      // Only the NaN code comes to more than infinity, and a minimum gives its second operand then.
      const vector_register large = c_.owner().new_vector();
      code_.vpaddd(c_.all(large), x, c_.each(exponent_bits + 1 - magnitude_bits));
      code_.vminps(other, other, c_.all(large));
    }
    code_.vpaddd(x, x, c_.each(rebias(type_)));
    code_.vminps(x, x, other);
    if (keeps_nans && type_.code == encoding::one_nan) {
      c_.backend().replace_nans(x, x, c_.each(quiet_nan));
    }
    c_.merge(x, sign);
  }

  const tile_columns& c_;
  assembler& code_;
  const data_type_row& type_;
  const Xbyak::Xmm& from_;
  int first_bit_;
  bool is_last_;  // only zeros lie above it
};

class encoder {
 public:
  encoder(const tile_columns& columns, const data_type_row& type, const Xbyak::Xmm& values)
      : c_(columns), code_(columns.code()), type_(type), x_(columns.all(values)) {}

  void place_at(int first_bit, float_facts facts) const {
    if (type_.value == data_type::bf16) {
      if (!facts.fit_bf16) round_to_bf16(facts);
      return first_bit == 0 ? c_.shift(x_, x_, -16) : c_.keep(x_, x_, high_half);
    }
    if (type_.is_integer()) {
      integer();
    } else if (type_.value == data_type::f16) {
      const Xbyak::Xmm halves = sized(x_, c_.vector_bytes() / 2);
      code_.vcvtps2ph(halves, x_, 0);
      code_.vpmovzxwd(x_, halves);
    } else if (type_.bits <= 8) {
      small_float();
    } else if (!facts.plain_nans) {
      code_.vmulps(x_, x_, c_.each(bits_of(1)));  // quiets a NaN, and changes nothing else
    }
    c_.shift(x_, x_, first_bit);
  }

 private:
  // In integers: vcvtneps2bf16 would flush denormals.
  void round_to_bf16(float_facts facts) const {
    const vector_register held = c_.owner().new_vector();
    const Xbyak::Xmm rounded = c_.all(held);
    c_.shift(rounded, x_, -16);
    c_.keep(rounded, rounded, 1);
    code_.vpaddd(rounded, rounded, c_.each(0x7FFF));
    if (facts.plain_nans) return code_.vpaddd(x_, x_, rounded);
    // A NaN is not rounded, but gains the quiet bit.
    code_.vpaddd(rounded, rounded, x_);
    const vector_register quieted = c_.owner().new_vector();
    code_.vorps(c_.all(quieted), x_, c_.each(quiet_bit));
    c_.backend().replace_nans(rounded, x_, c_.all(quieted));
    code_.vmovups(x_, rounded);
  }

  void integer() const {
    const bool is_signed = type_.code == encoding::signed_integer;
    // A maximum turns a NaN into its second operand, which is right if that is zero.
    if (is_signed) c_.backend().replace_nans(x_, x_, c_.each(0));
    code_.vmaxps(x_, x_, c_.each(bits_of(static_cast<float>(type_.least()))));
    code_.vminps(x_, x_, c_.each(bits_of(static_cast<float>(type_.most()))));
    code_.vcvtps2dq(x_, x_);
    if (is_signed) c_.keep(x_, x_, type_.mask());
  }

  void small_float() const {
    const int lowest_bit = mantissa_bits - type_.mantissa_bits;
    const vector_register held_code = c_.owner().new_vector();
    const Xbyak::Xmm code = c_.all(held_code);
    if (type_.code == encoding::finite) c_.backend().replace_nans(x_, x_, c_.each(0));
    c_.keep(code, x_, ~sign_bit);
    code_.vminps(code, code, c_.each((type_.overflow_code() << lowest_bit) + rebias(type_)));
    {
      // Adding a power of two whose last bit is the type's last bit makes the adder round.
      const vector_register held_other = c_.owner().new_vector();
      const Xbyak::Xmm other = c_.all(held_other);
      c_.keep(other, code, exponent_bits);
      code_.vmaxps(other, other, c_.each(least_normal(type_)));
      code_.vpaddd(other, other, c_.each(static_cast<std::uint32_t>(lowest_bit) << mantissa_bits));
      code_.vaddps(code, code, other);
      code_.vsubps(code, code, other);
      // The inverse of decoding a denormal.
      code_.vaddps(other, code, c_.each(least_normal(type_)));
      code_.vmulps(other, other, c_.each(bits_of(0.5F)));
      code_.vmaxps(code, code, other);
    }
    code_.vpsubd(code, code, c_.each(rebias(type_)));
    c_.shift(code, code, -lowest_bit);
    if (type_.code != encoding::finite) {
      const std::uint32_t quiet = type_.code == encoding::ieee ? quiet_bit >> lowest_bit : 1;
      c_.backend().replace_nans(code, x_, c_.each(type_.overflow_code() + quiet));
    }
    c_.keep(x_, x_, sign_bit);
    c_.shift(x_, x_, type_.bits - word_bits);
    c_.merge(x_, code);
  }

  const tile_columns& c_;
  assembler& code_;
  const data_type_row& type_;
  Xbyak::Xmm x_;
};

}  // namespace

vector_register decode(const tile_columns& columns, data_type type, const word& from, int row,
                       bool keeps_nans) {
  vector_register values = columns.owner().new_vector();
  decoder(columns, layout::row_of(type), from, row).into(columns.all(values), keeps_nans);
  return values;
}

void encode(const tile_columns& columns, data_type type, const Xbyak::Xmm& values, int first_bit,
            float_facts facts) {
  encoder(columns, layout::row_of(type), values).place_at(first_bit, facts);
}

}  // namespace tilepack::jit
