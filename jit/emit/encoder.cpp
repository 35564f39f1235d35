#include "jit/emit/encoder.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "jit/emit/float_bits.hpp"

namespace tilepack::jit {
namespace {

// Added to a small float's exponent and mantissa, once they stand where an f32 has its own.
std::uint32_t rebias(const data_type_row& type) {
  return static_cast<std::uint32_t>(127 - type.bias()) << mantissa_bits;
}
std::uint32_t least_normal(const data_type_row& type) {
  return rebias(type) + (1U << mantissa_bits);
}

// Emits `mend(row)` for each row. Without masks a blend is dear, and all are jumped over unless
// there is a NaN.
template <class Rows, class Mend>
void mend_nans(const tile_columns& c, const Rows& rows, Mend mend) {
  assembler& code = c.code();
  Xbyak::Label mended;
  if (rows.size() > 1 && !c.backend().has_masks()) {
    const vector_register held = c.owner().new_vector();
    const Xbyak::Xmm found = c.all(held);
    // True is all ones, which is a NaN too.
    for (std::size_t i = 1; i < rows.size(); ++i) {
      code.vcmpps(found, i == 1 ? c.all(rows[0]) : found, c.all(rows[i]), compare_unordered);
    }
    code.vtestps(found, found);
    code.jz(mended, assembler::T_NEAR);
  }
  for (const Xbyak::Xmm& row : rows) mend(c.all(row));
  code.L(mended);
}

// Rounding must not carry into a NaN, which only gains the quiet bit.
template <class Rows>
void cut_nans_to_bf16(const tile_columns& c, const Rows& rows) {
  mend_nans(c, rows, [&](const Xbyak::Xmm& row) {
    const vector_register cut = c.owner().new_vector();
    c.keep(cut, row, high_half);
    c.code().vorps(c.all(cut), c.all(cut), c.each(quiet_bit));
    c.backend().replace_nans(row, row, c.all(cut));
  });
}

// In integers, because vcvtneps2bf16 would flush denormals, and on the halves of two rows at once.
// The two may be one register. Each lane of `first` is left with a code of each in turn, or with
// four of one and then four of the other.
void round_to_bf16(const tile_columns& c, const Xbyak::Xmm& first, const Xbyak::Xmm& second,
                   bool take_turns = true) {
  assembler& code = c.code();
  c.separate_in_lanes(first, 2);
  if (second.getIdx() != first.getIdx()) c.separate_in_lanes(second, 2);
  const vector_register held_carry = c.owner().new_vector();
  const vector_register held_even = c.owner().new_vector();
  const Xbyak::Xmm kept = c.all(first);
  const Xbyak::Xmm carry = c.all(held_carry);
  const Xbyak::Xmm is_even = c.all(held_even);
  if (take_turns) {
    code.vpunpcklwd(carry, kept, c.all(second));
    code.vpunpckhwd(kept, kept, c.all(second));
  } else {
    code.vpunpcklqdq(carry, kept, c.all(second));
    code.vpunpckhqdq(kept, kept, c.all(second));
  }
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

// A NaN becomes 0: it passes both clamps as their second operand, and converts to 0x80000000, whose
// low bits are zeros.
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

// Turns one row's f32 values, or its rounded integers, into codes. bf16 goes two rows at a time.
class row_encoder {
 public:
  row_encoder(const tile_columns& columns, const data_type_row& type, const Xbyak::Xmm& values)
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
      small_float(facts.are_scaled ? type_.largest_code() : type_.overflow_code());
    } else if (!facts.plain_nans) {
      code_.vmulps(x_, x_, c_.each(bits_of(1)));  // quiets a NaN, and changes nothing else
    }
    c_.shift(x_, x_, first_bit);
  }

 private:
  void small_float(std::uint32_t most_code) const {
    const int lowest_bit = mantissa_bits - type_.mantissa_bits;
    const vector_register held_code = c_.owner().new_vector();
    const Xbyak::Xmm code = c_.all(held_code);
    if (type_.code == encoding::finite) c_.backend().replace_nans(x_, x_, c_.each(0));
    c_.keep(code, x_, ~sign_bit);
    code_.vminps(code, code, c_.each((most_code << lowest_bit) + rebias(type_)));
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

void make_nans_plain(const tile_columns& columns, const vector_list& rows) {
  mend_nans(columns, rows, [&](const Xbyak::Xmm& row) {
    columns.backend().replace_nans(row, row, columns.each(exponent_bits | quiet_bit));
  });
}

void encode_bf16_in_order(const tile_columns& columns, const Xbyak::Xmm& first,
                          const Xbyak::Xmm& second) {
  cut_nans_to_bf16(columns, std::array{first, second});
  round_to_bf16(columns, first, second, false);
  columns.join_lanes(first, 2);
}

std::vector<word> encode(const tile_columns& columns, data_type type, vector_list rows,
                         int first_row, float_facts facts) {
  if (type == data_type::bf16) return bf16_words(columns, rows, first_row, facts);
  const data_type_row& to = row_of(type);
  if (to.is_integer()) round_to_integers(columns, to, rows);
  std::vector<word> parts;
  for (vector_register& values : rows) {
    row_encoder(columns, to, values).place_at(first_row * to.bits % word_bits, facts);
    parts.push_back({std::move(values), first_row++, 1});
  }
  return parts;
}

}  // namespace tilepack::jit
