#include "jit/emit/decoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "jit/emit/float_bits.hpp"

namespace tilepack::jit {
namespace {

// Shuffles two bytes of each word into the upper bytes of halves: a lane's first ones, then its
// second ones.
vector_constant bytes_as_upper_halves(int first_byte) {
  vector_constant order{};
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto half = static_cast<int>(i % lane_bytes / 2);
    const int byte = half % words_in_lane * word_bytes + first_byte + half / words_in_lane;
    order.at(i) = i % 2 == 0 ? shuffled_zero : static_cast<std::uint8_t>(byte);
  }
  return order;
}

// The f32 of each code of a 4-bit type.
vector_constant nibble_values(const data_type_row& type) {
  std::array<std::uint32_t, 16> values{};
  for (std::uint32_t code = 0; type.is_integer() && code < values.size(); ++code) {
    values.at(code) = bits_of(static_cast<float>(type.integer(code)));
  }
  for (std::uint32_t code = 0; !type.is_integer() && code < type.sign_bit(); ++code) {
    // Scaling a whole number is exact, so the caller's rounding mode cannot show.
    const int exponent = static_cast<int>(code >> type.mantissa_bits);
    const std::uint32_t one = 1U << type.mantissa_bits;
    const int significand = static_cast<int>(exponent == 0 ? code : code % one + one);
    values.at(code) = bits_of(std::ldexp(static_cast<float>(significand),
                                         std::max(exponent, 1) - type.bias() - type.mantissa_bits));
    values.at(code + type.sign_bit()) = values.at(code) | sign_bit;
  }
  return std::bit_cast<vector_constant>(values);
}

}  // namespace

bool decodes_as_f16(data_type type) {
  const data_type_row& row = row_of(type);
  return type == data_type::f16 ||
         (row.bits == 8 && (row.code == encoding::ieee || row.code == encoding::one_nan));
}

vector_register decoder::next_row() {
  vector_register values = c_.owner().new_vector();
  decode(c_.all(values));
  ++row_;
  return values;
}

void decoder::one_row(const tile_columns& columns, data_type type, const Xbyak::Xmm& result,
                      const Xbyak::Xmm& words, int row) {
  decoder(columns, row_of(type), words, row).decode(columns.all(result));
}

void decoder::decode(const Xbyak::Xmm& x) {
  if (type_.bits == 4 && (!type_.is_integer() || c_.vector_bytes() == 4 * lane_bytes)) {
    look_up_nibble(x);
  } else if (type_.is_integer()) {
    integer(x);
  } else if (type_.code == encoding::power_of_two) {
    power_of_two(x);
  } else if (decodes_as_f16(type_.value)) {
    half_float(x);
  } else if (first_bit() != 0) {
    c_.keep(x, from_.bits, high_half);
  } else {
    c_.shift(x, from_.bits, word_bits - type_.bits);
  }
}

// The code alone, from bit `to_bit` on.
void decoder::isolate(const Xbyak::Xmm& x, int to_bit) const {
  const bool is_last = row_ == from_.rows - 1;  // only zeros lie above it
  if (type_.bits == 8 && to_bit == 0 && !is_last) return c_.move_byte(x, from_.bits, row_, 0);
  c_.shift(x, from_.bits, to_bit - first_bit());
  if (!is_last || (first_bit() != 0 && to_bit != 0)) c_.keep(x, x, type_.mask() << to_bit);
}

void decoder::integer(const Xbyak::Xmm& x) const {
  const int spare_bits = word_bits - type_.bits;
  if (type_.code == encoding::signed_integer && spare_bits != 0) {
    c_.shift(x, from_.bits, spare_bits - first_bit());
    c_.code().vpsrad(x, x, static_cast<std::uint8_t>(spare_bits));
  } else {
    isolate(x, 0);
  }
  c_.code().vcvtdq2ps(x, x);
}

// Code 0 is a denormal, and the last one would be infinity, which times zero is NaN.
void decoder::power_of_two(const Xbyak::Xmm& x) const {
  assembler& code = c_.code();
  isolate(x, mantissa_bits);
  const vector_register zero_or_nan = c_.owner().new_vector();
  code.vmulps(c_.all(zero_or_nan), x, c_.each(0));
  code.vpmaxud(x, x, c_.each(1U << (mantissa_bits - 1)));
  code.vaddps(x, x, c_.all(zero_or_nan));
}

// A permute looks it up, and ignores the bits above. Below 16 words the table has no signs.
void decoder::look_up_nibble(const Xbyak::Xmm& x) const {
  const auto wide = [&](const Xbyak::Xmm& named) {
    return as_wide(named, std::max(c_.vector_bytes(), 2 * lane_bytes));
  };
  std::optional<vector_register> sign;
  if (c_.vector_bytes() < 4 * lane_bytes) {
    c_.shift(sign.emplace(c_.owner().new_vector()), from_.bits,
             word_bits - type_.bits - first_bit());
    c_.keep(*sign, *sign, sign_bit);
  }
  if (row_ != 0) c_.shift(x, from_.bits, -first_bit());
  c_.code().vpermd(wide(x), wide(row_ != 0 ? x : from_.bits),
                   c_.backend().constant(nibble_values(type_)));
  if (sign) c_.merge(x, *sign);
}

// An 8-bit float's denormals become an f16's. An f32's would take Intel CPUs a hundred cycles.
void decoder::half_float(const Xbyak::Xmm& x) {
  assembler& code = c_.code();
  const int row_bytes = c_.vector_bytes() / 2;
  // The bits that an f16's exponent has more.
  const int spare_bits = type_.bits == 8 ? type_.mantissa_bits - 2 : 0;
  if (row_ % 2 != 0 && !is_alone_) {
    const Xbyak::Xmm& both = two_rows_ ? *two_rows_ : from_.bits;
    c_.backend().extract(x, both, row_bytes, row_bytes);
    two_rows_.reset();
    code.vcvtph2ps(x, sized(x, row_bytes));
  } else if (from_.in_halves) {
    const Xbyak::Xmm halves = sized(from_.bits, from_.rows * row_bytes);
    if (type_.bits == 8) code.vpsllw(halves, halves, static_cast<std::uint8_t>(8 - spare_bits));
    if (type_.code == encoding::one_nan) mend_exponents(halves);
    code.vcvtph2ps(x, sized(halves, row_bytes));
  } else {
    const Xbyak::Xmm halves = is_alone_ ? x : c_.all(two_rows_.emplace(c_.owner().new_vector()));
    if (type_.bits == 8) {
      code.vpshufb(halves, c_.all(from_.bits), c_.backend().constant(bytes_as_upper_halves(row_)));
      c_.join_lanes(halves, 2);
    } else {
      c_.shift(halves, from_.bits, -first_bit());
      c_.separate(halves, 2);
    }
    if (spare_bits != 0) code.vpsraw(halves, halves, static_cast<std::uint8_t>(spare_bits));
    if (type_.code == encoding::one_nan) mend_exponents(halves);
    code.vcvtph2ps(x, sized(halves, row_bytes));
  }
  const int missing_bias = row_of(data_type::f16).bias() - type_.bias();
  if (missing_bias == 0) return;
  code.vmulps(x, x, c_.each(bits_of(static_cast<float>(1 << missing_bias))));
}

// Each half is an f8_e4m3 with its sign twice. The second one, the top bit of an f16's exponent,
// must say whether it is a NaN: the one code that carries into it when it goes up by one.
void decoder::mend_exponents(const Xbyak::Xmm& halves) const {
  constexpr std::uint32_t last_bit = 0x0080;
  constexpr std::uint32_t top_exponent_bit = 0x4000;
  constexpr std::uint32_t plain_nan = 0x7E00;
  assembler& code = c_.code();
  const vector_register held = c_.owner().new_vector();
  const Xbyak::Xmm next = sized(held, width_bytes(halves));
  code.vpaddw(next, halves, c_.each(in_both_halves(last_bit)));
  code.vandps(next, next, c_.each(in_both_halves(top_exponent_bit)));
  code.vxorps(halves, halves, next);
  if (!keeps_nans_) return;
  code.vpminsw(halves, halves, c_.each(in_both_halves(plain_nan)));
  code.vpminuw(halves, halves, c_.each(in_both_halves(plain_nan | sign_bit >> 16)));
}

}  // namespace tilepack::jit
