// AVX2's masked moves may fault on masked-off elements on AMD, so parts move in exact pieces.
#include <cstddef>
#include <stdexcept>

#include "jit/emit/lane_shuffles.hpp"
#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {
namespace {

class avx2_backend final : public vector_backend {
 public:
  using vector_backend::vector_backend;

  int vector_bytes() const override { return 32; }
  bool has_masks() const override { return false; }

  vector_part leading(const value& count, int element_bytes) override {
    const dim bytes = count.is_constant() ? count.most() * element_bytes : 0;
    // The plan halves every remainder.
    if (bytes < 1 || (bytes > lane_bytes && bytes != vector_bytes())) {
      throw std::logic_error("tilepack: a plan asked AVX2 for a move that needs a mask");
    }
    return {element_bytes, to_int32(bytes), std::nullopt};
  }

  void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, const vector_part& part) override {
    load_pieces(vector, from, part.bytes);
  }

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) override {
    if (part.bytes <= lane_bytes) return store_pieces(to, vector, 0, part.bytes);
    log().whole(direction::store, part.bytes);
    plain_store(to, vector, part.bytes);
  }

  void extract(const Xbyak::Xmm& result, const Xbyak::Xmm& vector, int first_byte,
               int /*bytes*/) override {
    if (first_byte < lane_bytes) return shift_lane_down(result, vector, first_byte);
    code().vextracti128(sized(result, lane_bytes), ymm(vector), 1);
    shift_lane_down(result, result, first_byte - lane_bytes);
  }

  void replace_nans(const Xbyak::Xmm& value, const Xbyak::Xmm& tested,
                    const Xbyak::Operand& replacement) override {
    const vector_register held = owner().new_vector();
    const Xbyak::Xmm is_nan = sized(held, width_bytes(value));
    code().vcmpps(is_nan, tested, tested, compare_unordered);
    code().vblendvps(value, value, replacement, is_nan);
  }

  void round_floats(const Xbyak::Xmm& value) override { code().vroundps(value, value, 0); }

  void insert(const Xbyak::Xmm& vector, const Xbyak::Operand& source, int slot,
              int /*slot_bytes*/) override {
    code().vinserti128(ymm(vector), ymm(vector), source, static_cast<std::uint8_t>(slot));
  }

  int registers_for_rows(int k_group, const value& /*columns*/) const override { return k_group; }

  vector_list interleave(vector_list rows, int k_group, int columns) override {
    const int element_bytes = 4 / k_group;
    if (k_group == 1) return rows;
    if (columns * element_bytes <= lane_bytes) {
      return lanes_joined(interleave_in_lanes(owner(), std::move(rows), element_bytes, lane_bytes,
                                              (columns + 3) / 4));
    }
    return low_lanes_first(
        interleave_in_lanes(owner(), std::move(rows), element_bytes, vector_bytes(), k_group));
  }

 private:
  static Xbyak::Ymm ymm(const Xbyak::Xmm& vector) { return Xbyak::Ymm(vector.getIdx()); }

  // Stores are scarcer than inserts.
  vector_list lanes_joined(vector_list lanes) {
    if (lanes.size() == 1) return lanes;
    vector_list joined;
    for (std::size_t i = 0; i < lanes.size(); i += 2) {
      insert(lanes[i], lanes[i + 1], 1, lane_bytes);
      joined.emplace_back(std::move(lanes[i]));
    }
    return joined;
  }

  // The low lanes hold the first half of the columns, and the high lanes the second.
  vector_list low_lanes_first(const vector_list& mixed) {
    constexpr std::uint8_t both_high_lanes = 0x31;
    vector_list ordered;
    for (std::size_t i = 0; i < mixed.size(); i += 2) {
      code().vinserti128(ymm(ordered.emplace_back(owner().new_vector())), ymm(mixed[i]),
                         sized(mixed[i + 1], lane_bytes), 1);
    }
    for (std::size_t i = 0; i < mixed.size(); i += 2) {
      code().vperm2i128(ymm(ordered.emplace_back(owner().new_vector())), ymm(mixed[i]),
                        ymm(mixed[i + 1]), both_high_lanes);
    }
    return ordered;
  }
};

}  // namespace

std::unique_ptr<vector_backend> make_avx2_backend(function& owner) {
  return std::make_unique<avx2_backend>(owner);
}

}  // namespace tilepack::jit
