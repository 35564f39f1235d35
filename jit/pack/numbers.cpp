#include "jit/pack/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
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

std::uint32_t in_both_halves(std::uint32_t half) { return half << 16 | half; }

// Added to a small float's exponent and mantissa, once they stand where an f32 has its own.
std::uint32_t rebias(const data_type_row& type) {
  return static_cast<std::uint32_t>(127 - type.bias()) << mantissa_bits;
}
std::uint32_t least_normal(const data_type_row& type) {
  return rebias(type) + (1U << mantissa_bits);
}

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

// The f32 of each code of a 4-bit float.
vector_constant nibble_values(const data_type_row& type) {
  std::array<std::uint32_t, 16> values{};
  for (std::uint32_t code = 0; code < type.sign_bit(); ++code) {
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

// Emits `mend(row)` for each row. Without masks a blend is dear, and all are jumped over unless
// there is a NaN.
template <class Mend>
void mend_nans(const tile_columns& c, const vector_list& rows, Mend mend) {
  assembler& code = c.code();
  Xbyak::Label mended;
  if (rows.size() > 1 && c.backend().vector_bytes() != sizeof(vector_constant)) {
    const vector_register held = c.owner().new_vector();
    const Xbyak::Xmm found = c.all(held);
    // True is all ones, which is a NaN too.
    for (std::size_t i = 1; i < rows.size(); ++i) {
      code.vcmpps(found, i == 1 ? c.all(rows[0]) : found, c.all(rows[i]), compare_unordered);
    }
    code.vtestps(found, found);
    code.jz(mended, assembler::T_NEAR);
  }
  for (const vector_register& row : rows) mend(c.all(row));
  code.L(mended);
}

// Rounding must not carry into a NaN, which only gains the quiet bit.
void cut_nans_to_bf16(const tile_columns& c, const vector_list& rows) {
  mend_nans(c, rows, [&](const Xbyak::Xmm& row) {
    const vector_register cut = c.owner().new_vector();
    c.keep(cut, row, high_half);
    c.code().vorps(c.all(cut), c.all(cut), c.each(quiet_bit));
    c.backend().replace_nans(row, row, c.all(cut));
  });
}

// In integers, because vcvtneps2bf16 would flush denormals, and on the halves of two rows at once.
// The words are left in `first`. The two may be one register.
void round_to_bf16(const tile_columns& c, const Xbyak::Xmm& first, const Xbyak::Xmm& second) {
  assembler& code = c.code();
  c.separate_in_lanes(first, 2);
  if (second.getIdx() != first.getIdx()) c.separate_in_lanes(second, 2);
  const vector_register held_carry = c.owner().new_vector();
  const vector_register held_even = c.owner().new_vector();
  const Xbyak::Xmm kept = c.all(first);
  const Xbyak::Xmm carry = c.all(held_carry);
  const Xbyak::Xmm is_even = c.all(held_even);
  code.vpunpcklwd(carry, kept, c.all(second));
  code.vpunpckhwd(kept, kept, c.all(second));
  // The top bit of the dropped half says to round up, unless it is all there is and the kept half
  // is even.
  code.vandnps(is_even, kept, c.each(in_both_halves(1)));
  code.vpsubusw(carry, carry, is_even);
  code.vpsrlw(carry, carry, 15);
  code.vpaddw(kept, kept, carry);
}

std::vector<word> bf16_words(const tile_columns& c, vector_list& rows, int first_row,
                             float_facts facts) {
  if (!facts.fit_bf16 && !facts.plain_nans) cut_nans_to_bf16(c, rows);
  std::vector<word> words;
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    const bool is_pair = i + 1 < rows.size();
    if (!facts.fit_bf16) round_to_bf16(c, rows[i], rows[is_pair ? i + 1 : i]);
    if (facts.fit_bf16 || !is_pair) c.shift(rows[i], rows[i], -16);
    if (facts.fit_bf16 && is_pair) c.merge(rows[i], rows[i + 1]);
    words.push_back({std::move(rows[i]), first_row + static_cast<int>(i), is_pair ? 2 : 1});
  }
  return words;
}

// As the second operand a NaN gets through, and converts to a number whose low bits are zeros.
void round_to_integers(const tile_columns& c, const data_type_row& type, const vector_list& rows) {
  assembler& code = c.code();
  const vector_register held = c.owner().new_vector();
  const Xbyak::Xmm bound = c.all(held);
  code.vmovups(bound, c.each(bits_of(static_cast<float>(type.least()))));
  for (const vector_register& row : rows) code.vmaxps(c.all(row), bound, c.all(row));
  code.vmovups(bound, c.each(bits_of(static_cast<float>(type.most()))));
  for (const vector_register& row : rows) code.vminps(c.all(row), bound, c.all(row));
  for (const vector_register& row : rows) code.vcvtps2dq(c.all(row), c.all(row));
}

// Of one row. Integers come rounded.
class encoder {
 public:
  encoder(const tile_columns& columns, const data_type_row& type, const Xbyak::Xmm& values)
      : c_(columns), code_(columns.code()), type_(type), x_(columns.all(values)) {}

  void place_at(int first_bit, float_facts facts) const {
    if (type_.is_integer()) {
      const bool is_top = first_bit + type_.bits == word_bits;
      if (!is_top && type_.bits == 8 && first_bit != 0)
        return c_.move_byte(x_, x_, 0, first_bit / 8);
      if (!is_top) c_.keep(x_, x_, type_.mask());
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

bool decodes_as_f16(data_type type) {
  const data_type_row& row = layout::row_of(type);
  return type == data_type::f16 ||
         (row.bits == 8 && (row.code == encoding::ieee || row.code == encoding::one_nan));
}

vector_register decoder::next_row() {
  vector_register values = c_.owner().new_vector();
  const Xbyak::Xmm x = c_.all(values);
  if (type_.is_integer()) {
    integer(x);
  } else if (type_.code == encoding::power_of_two) {
    power_of_two(x);
  } else if (type_.bits == 4) {
    nibble_float(x);
  } else if (decodes_as_f16(type_.value)) {
    half_float(x);
  } else if (first_bit() != 0) {
    c_.keep(x, from_.bits, high_half);
  } else {
    c_.shift(x, from_.bits, word_bits - type_.bits);
  }
  ++row_;
  return values;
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
void decoder::nibble_float(const Xbyak::Xmm& x) const {
  const Xbyak::Ymm table_wide = as_wide(x, std::max(c_.vector_bytes(), 2 * lane_bytes));
  c_.shift(x, from_.bits, -first_bit());
  c_.code().vpermd(table_wide, table_wide, c_.backend().constant(nibble_values(type_)));
  if (c_.vector_bytes() == sizeof(vector_constant)) return;
  const vector_register sign = c_.owner().new_vector();
  c_.shift(sign, from_.bits, word_bits - type_.bits - first_bit());
  c_.keep(sign, sign, sign_bit);
  c_.merge(x, sign);
}

// An 8-bit float's denormals become an f16's. An f32's would take Intel CPUs a hundred cycles.
void decoder::half_float(const Xbyak::Xmm& x) {
  assembler& code = c_.code();
  const int row_bytes = c_.vector_bytes() / 2;
  // The bits that an f16's exponent has more.
  const int spare_bits = type_.bits == 8 ? type_.mantissa_bits - 2 : 0;
  if (row_ % 2 != 0) {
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
    const Xbyak::Xmm halves = c_.all(two_rows_.emplace(c_.owner().new_vector()));
    if (type_.bits == 8) {
      code.vpshufb(halves, c_.all(from_.bits), c_.backend().constant(bytes_as_upper_halves(row_)));
      c_.join_lanes(halves, 2);
    } else {
      c_.shift(halves, from_.bits, 0);
      c_.separate(halves, 2);
    }
    if (spare_bits != 0) code.vpsraw(halves, halves, static_cast<std::uint8_t>(spare_bits));
    if (type_.code == encoding::one_nan) mend_exponents(halves);
    code.vcvtph2ps(x, sized(halves, row_bytes));
  }
  const int missing_bias = layout::row_of(data_type::f16).bias() - type_.bias();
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
  const Xbyak::Xmm next = sized(held, static_cast<int>(halves.getBit() / 8));
  code.vpaddw(next, halves, c_.each(in_both_halves(last_bit)));
  code.vandps(next, next, c_.each(in_both_halves(top_exponent_bit)));
  code.vxorps(halves, halves, next);
  if (!keeps_nans_) return;
  code.vpminsw(halves, halves, c_.each(in_both_halves(plain_nan)));
  code.vpminuw(halves, halves, c_.each(in_both_halves(plain_nan | sign_bit >> 16)));
}

void make_nans_plain(const tile_columns& columns, const vector_list& rows) {
  mend_nans(columns, rows, [&](const Xbyak::Xmm& row) {
    columns.backend().replace_nans(row, row, columns.each(exponent_bits | quiet_bit));
  });
}

std::vector<word> encode(const tile_columns& columns, data_type type, vector_list rows,
                         int first_row, float_facts facts) {
  if (type == data_type::bf16) return bf16_words(columns, rows, first_row, facts);
  const data_type_row& to = layout::row_of(type);
  if (to.is_integer()) round_to_integers(columns, to, rows);
  std::vector<word> parts;
  for (vector_register& values : rows) {
    encoder(columns, to, values).place_at(first_row * to.bits % word_bits, facts);
    parts.push_back({std::move(values), first_row++, 1});
  }
  return parts;
}

}  // namespace tilepack::jit
