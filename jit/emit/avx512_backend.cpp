// AVX-512 F, BW, VL and DQ, and VBMI where there is one. Parts move under masks.
#include <cstddef>

#include "jit/emit/lane_shuffles.hpp"
#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {
namespace {

// Permute indices that interleave `rows` rows lying end to end, over and over to fill a vector.
vector_constant interleaving_indices(std::size_t rows, std::size_t row_length,
                                     std::size_t index_bytes) {
  vector_constant indices{};
  for (std::size_t i = 0; i < indices.size() / index_bytes; ++i) {
    indices.at(i * index_bytes) =
        static_cast<std::uint8_t>(i % rows * row_length + i / rows % row_length);
  }
  return indices;
}

class avx512_backend final : public vector_backend {
 public:
  avx512_backend(function& owner, bool has_vbmi) : vector_backend(owner), has_vbmi_(has_vbmi) {}

  int vector_bytes() const override { return 64; }

  vector_part leading(const value& count, int element_bytes) override {
    const int bytes = to_int32(count.most() * element_bytes);
    if (count.is_constant() && (is_plain_move(bytes) || bytes < 3))
      return {element_bytes, bytes, std::nullopt};
    return {element_bytes, bytes, mask_of(count)};
  }

  void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, const vector_part& part) override {
    if (!part.mask) return load_pieces(vector, from, part.bytes);
    const Xbyak::Xmm masked = sized(vector, part.bytes) | *part.mask | code().T_z;
    const Xbyak::Address address = code().ptr[from];
    if (part.element_bytes == 1) return code().vmovdqu8(masked, address);
    if (part.element_bytes == 2) return code().vmovdqu16(masked, address);
    code().vmovdqu32(masked, address);
  }

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) override {
    if (!part.mask && part.bytes < 4) return store_pieces(to, vector, 0, part.bytes);
    if (!part.mask) return plain_store(to, vector, part.bytes);
    const Xbyak::Address masked = code().ptr[to] | *part.mask;
    if (part.element_bytes == 1) return code().vmovdqu8(masked, sized(vector, part.bytes));
    if (part.element_bytes == 2) return code().vmovdqu16(masked, sized(vector, part.bytes));
    code().vmovdqu32(masked, sized(vector, part.bytes));
  }

  void extract(const Xbyak::Xmm& result, const Xbyak::Xmm& vector, int first_byte,
               int bytes) override {
    constexpr std::uint8_t upper_half = 0xEE;
    if (bytes > lane_bytes)
      return code().vshufi32x4(zmm(result), zmm(vector), zmm(vector), upper_half);
    if (first_byte < lane_bytes) return shift_lane_down(result, vector, first_byte);
    code().vextracti32x4(sized(result, lane_bytes), zmm(vector),
                         static_cast<std::uint8_t>(first_byte / lane_bytes));
    shift_lane_down(result, result, first_byte % lane_bytes);
  }

  // No part is in use while a value is computed, so the scratch mask is free.
  void replace_nans(const Xbyak::Xmm& value, const Xbyak::Xmm& tested,
                    const Xbyak::Operand& replacement) override {
    code().vcmpps(owner().scratch_mask(), tested, tested, compare_unordered);
    code().vblendmps(value | owner().scratch_mask(), value, replacement);
  }

  void round_floats(const Xbyak::Xmm& value) override { code().vrndscaleps(value, value, 0); }

  void insert(const Xbyak::Xmm& vector, const Xbyak::Operand& source, int slot,
              int slot_bytes) override {
    const auto position = static_cast<std::uint8_t>(slot);
    if (slot_bytes == 32) return code().vinserti64x4(zmm(vector), zmm(vector), source, position);
    // A narrower insert would clear the lanes above it, but slots fill in ascending order.
    const Xbyak::Ymm ymm(vector.getIdx());
    if (slot == 1) return code().vinserti128(ymm, ymm, source, position);
    code().vinserti32x4(zmm(vector), zmm(vector), source, position);
  }

  // Inserts from memory need no shuffle port, and leave one permute for each line stored.
  int registers_for_rows(int k_group, const value& columns) const override {
    return columns.most() * 4 <= lane_bytes ? k_group : 1;
  }

  vector_list interleave(vector_list rows, int k_group, int /*columns*/) override {
    if (k_group == 1) return rows;
    if (rows.size() > 1) {
      return interleave_in_lanes(owner(), std::move(rows), 4 / k_group, lane_bytes, 1);
    }
    const Xbyak::Zmm all = zmm(rows.front());
    if (k_group == 2) {
      code().vpermw(all, owner().hoisted_vector(interleaving_indices(2, 16, 2)), all);
    } else if (has_vbmi_) {
      code().vpermb(all, owner().hoisted_vector(interleaving_indices(4, 16, 1)), all);
    } else {
      // Bring each lane four columns of every row, then interleave inside the lanes.
      code().vpermd(all, owner().hoisted_vector(interleaving_indices(4, 4, 4)), all);
      code().vpshufb(all, all, owner().hoisted_vector(interleaving_indices(4, 4, 1)));
    }
    return rows;
  }

 private:
  static Xbyak::Zmm zmm(const Xbyak::Xmm& vector) { return Xbyak::Zmm(vector.getIdx()); }

  // A tile has fewer than 32 masked elements in a line.
  Xbyak::Opmask mask_of(const value& count) {
    const Xbyak::Opmask& scratch = owner().scratch_mask();
    if (count.is_constant()) {
      const std::uint32_t bits = (1U << count.most()) - 1;
      if (const auto hoisted = owner().hoisted_mask(bits)) return *hoisted;
      owner().set_mask(scratch, bits);
      return scratch;
    }
    const general_register bits = owner().new_general();
    code().mov(bits.cvt32(), ~0U);
    code().bzhi(bits.cvt32(), bits.cvt32(), count.reg().cvt32());
    code().kmovd(scratch, bits.cvt32());
    return scratch;
  }

  bool has_vbmi_;
};

}  // namespace

std::unique_ptr<vector_backend> make_avx512_backend(function& owner, bool has_vbmi) {
  return std::make_unique<avx512_backend>(owner, has_vbmi);
}

}  // namespace tilepack::jit
