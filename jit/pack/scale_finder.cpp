#include "jit/pack/scale_finder.hpp"

#include <cstddef>
#include <utility>

#include "jit/emit/decoder.hpp"
#include "jit/emit/float_bits.hpp"
#include "src/pack/scale_choice.hpp"

namespace tilepack::jit {
namespace {

constexpr std::size_t above_offset_bytes = offsetof(packing::column_extremes, above);
constexpr std::uint32_t plain_nan_bits = exponent_bits | quiet_bit;

// Stores the lowest 1, 2 or 4 bytes of each column's word, and overwrites the register.
void store_low_bytes(const tile_columns& c, const Xbyak::RegExp& to, const Xbyak::Xmm& codes,
                     int bytes) {
  if (bytes < word_bytes) c.separate(codes, bytes);
  c.backend().store(to, codes, c.backend().leading(c.count(), bytes));
}

// Works on magnitudes, as integers wherever a NaN must survive.
class scale_emitter {
 public:
  scale_emitter(const tile_columns& columns, const packing::quantizer_key& key)
      : c_(columns),
        code_(columns.code()),
        key_(key),
        type_(row_of(key.scales)),
        held_(columns.owner().new_vector()),
        scale_(columns.all(held_)) {}

  void cover(const extremes_stage::reach& group) {
    const data_type_row& elements = row_of(key_.elements);
    const packing::scale_steps steps =
        packing::steps_of(elements, key_.scales, key_.has_zero_points);
    const Xbyak::Xmm below = c_.all(group.below);
    const Xbyak::Xmm above = c_.all(group.above);
    if (key_.has_zero_points) {
      code_.vaddps(scale_, below, above);
      return code_.vdivps(scale_, scale_, c_.each(bits_of(steps.long_side)));
    }
    if (packing::turns_scales(elements, type_)) {
      code_.vpsubd(c_.all(sign_.emplace(c_.owner().new_vector())), below, above);
      c_.keep(*sign_, *sign_, sign_bit);
      code_.vpminsd(scale_, below, above);
      code_.vpmaxsd(below, below, above);
      c_.shift(above, scale_, 0);
    }
    code_.vdivps(below, below, c_.each(bits_of(steps.long_side)));
    code_.vdivps(above, above, c_.each(bits_of(steps.short_side)));
    code_.vpmaxsd(scale_, below, above);
  }

  // What is beyond the type becomes an infinity.
  void round_up() const {
    constexpr float least_f16 = 0x1p-24F;
    const bool is_f16 = type_.value == data_type::f16;
    // Less one, zero is the largest number, and so stays.
    code_.vpsubd(scale_, scale_, c_.each(1));
    code_.vpmaxud(scale_, scale_, c_.each(bits_of(is_f16 ? least_f16 : packing::least_scale) - 1));
    code_.vpaddd(scale_, scale_, c_.each(1));
    code_.vpminud(scale_, scale_, c_.each(exponent_bits));
    const std::uint32_t dropped = (1U << (mantissa_bits - type_.mantissa_bits)) - 1;
    if (dropped == 0) return;
    code_.vpaddd(scale_, scale_, c_.each(dropped));
    c_.keep(scale_, scale_, ~dropped);
    if (!is_f16) return;
    // With just under half of its last bit added, the nearest denormal is the next one up.
    code_.vaddps(scale_, scale_, c_.each(bits_of(least_f16 / 2 - least_f16 / 2048)));
    code_.vcvtps2ph(halves(scale_), scale_, 0);
    code_.vcvtph2ps(scale_, halves(scale_));
  }

  // Stores the scales, and returns their reciprocals.
  vector_register finish(const Xbyak::RegExp& to) const {
    const vector_register held_nan = c_.owner().new_vector();
    const Xbyak::Xmm nan_if_beyond = c_.all(held_nan);
    code_.vmulps(nan_if_beyond, scale_, c_.each(0));

    vector_register reciprocal = c_.owner().new_vector();
    const vector_register divisor = c_.owner().new_vector();
    code_.vpmaxsd(c_.all(divisor), scale_, c_.each(bits_of(packing::least_scale)));
    code_.vaddps(c_.all(reciprocal), nan_if_beyond, c_.each(bits_of(1)));
    if (sign_) c_.merge(divisor, *sign_);
    code_.vdivps(c_.all(reciprocal), c_.all(reciprocal), c_.all(divisor));

    if (sign_) c_.merge(scale_, *sign_);
    c_.backend().replace_nans(scale_, nan_if_beyond, c_.each(plain_nan_bits));
    if (type_.value == data_type::f16) {
      code_.vcvtps2ph(halves(scale_), scale_, 0);
      c_.backend().store(to, scale_, c_.backend().leading(c_.count(), 2));
    } else {
      c_.shift(scale_, scale_, type_.mantissa_bits - mantissa_bits);
      store_low_bytes(c_, to, scale_, type_.bits / 8);
    }
    return reciprocal;
  }

 private:
  const Xbyak::Xmm& halves(const Xbyak::Xmm& of) const { return sized(of, c_.vector_bytes() / 2); }

  const tile_columns& c_;
  assembler& code_;
  const packing::quantizer_key& key_;
  const data_type_row& type_;
  vector_register held_;
  Xbyak::Xmm scale_;
  std::optional<vector_register> sign_;
};

}  // namespace

extremes_stage::extremes_stage(const tile_columns& columns, data_type type,
                               const Xbyak::RegExp& known)
    : c_(columns),
      type_(type),
      below_(columns.owner().new_vector()),
      above_(columns.owner().new_vector()) {
  assembler& code = c_.code();
  code.vmovups(c_.all(below_), c_.each(type == data_type::f32 ? sign_bit : in_both_halves(0x8000)));
  code.vorps(c_.all(below_), c_.all(below_), code.ptr[known]);
  code.vmovups(c_.all(above_), code.ptr[known + above_offset_bytes]);
}

void extremes_stage::include(const word& next) const {
  assembler& code = c_.code();
  const Xbyak::Xmm below = c_.all(below_);
  const Xbyak::Xmm above = c_.all(above_);
  const Xbyak::Xmm bits = c_.all(next.bits);
  type_ == data_type::f32 ? code.vpmaxud(below, below, bits) : code.vpmaxuw(below, below, bits);
  type_ == data_type::f32 ? code.vpmaxsd(above, above, bits) : code.vpmaxsw(above, above, bits);
}

void extremes_stage::store(const Xbyak::RegExp& to) const {
  c_.code().vmovups(c_.code().ptr[to], c_.all(below_));
  c_.code().vmovups(c_.code().ptr[to + above_offset_bytes], c_.all(above_));
}

extremes_stage::reach extremes_stage::finish() {
  const auto magnitude = [&](vector_register bits) {
    const word both{std::move(bits), 0, word_bits / row_of(type_).bits};
    decoder rows(c_, type_, both, false);
    vector_register most = rows.next_row();
    if (both.rows == 2) c_.code().vpmaxud(c_.all(most), c_.all(most), c_.all(rows.next_row()));
    c_.keep(most, most, ~sign_bit);
    return most;
  };
  return {magnitude(std::move(below_)), magnitude(std::move(above_))};
}

group_factors choose_scales(const tile_columns& c, const packing::quantizer_key& key,
                            extremes_stage::reach group, const Xbyak::RegExp& scales,
                            const Xbyak::RegExp& zero_points) {
  scale_emitter scale(c, key);
  scale.cover(group);
  scale.round_up();
  group_factors factors{scale.finish(scales), std::nullopt};
  if (!key.has_zero_points) return factors;

  assembler& code = c.code();
  const Xbyak::Xmm zero_point = c.all(factors.zero_point.emplace(std::move(group.below)));
  code.vmulps(zero_point, zero_point, c.all(factors.reciprocal));
  c.backend().round_floats(zero_point);
  code.vaddps(zero_point, zero_point,
              c.each(bits_of(static_cast<float>(row_of(key.elements).least()))));
  // It is in range, or a NaN, whose integer has zeros for its low bits.
  code.vcvtps2dq(c.all(group.above), zero_point);
  store_low_bytes(c, zero_points, group.above, 1);
  return factors;
}

}  // namespace tilepack::jit
