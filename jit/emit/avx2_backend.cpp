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

  Xbyak::Xmm repeated(std::uint32_t bits) override { return owner().hoisted_broadcast(bits); }

  vector_part leading(const value& count, int element_bytes) override {
    const dim bytes = count.is_constant() ? count.most() * element_bytes : 0;
    // The plan halves every remainder, down to a group or the 1 to 3 bytes that begin one.
    if (bytes < 1 || bytes > vector_bytes() || (bytes > 3 && !is_plain_move(to_int32(bytes)))) {
      throw std::logic_error("tilepack: a plan asked AVX2 for a move that needs a mask");
    }
    return {element_bytes, to_int32(bytes), std::nullopt};
  }

  void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, const vector_part& part) override {
    if (is_plain_move(part.bytes)) return plain_load(vector, from, part.bytes);
    const Xbyak::Xmm lane = sized(vector, lane_bytes);
    const int last = part.bytes - 1;
    code().vpxor(lane, lane, lane);
    if (part.bytes >= 2) code().vpinsrw(lane, lane, code().ptr[from], 0);
    if (part.bytes != 2) {
      code().vpinsrb(lane, lane, code().ptr[from + static_cast<std::size_t>(last)],
                     static_cast<std::uint8_t>(last));
    }
  }

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) override {
    plain_store(to, vector, part.bytes);
  }

  void insert(const Xbyak::Xmm& vector, const Xbyak::Operand& source, int slot,
              int /*slot_bytes*/) override {
    code().vinserti128(ymm(vector), ymm(vector), source, static_cast<std::uint8_t>(slot));
  }

  int registers_for_rows(int k_group, const value& /*columns*/) const override { return k_group; }

  vector_list interleave(vector_list rows, int k_group, int columns) override {
    const int element_bytes = 4 / k_group;
    if (k_group == 1) return rows;
    if (columns * element_bytes <= lane_bytes) {
      return interleave_in_lanes(owner(), std::move(rows), element_bytes, lane_bytes,
                                 (columns + 3) / 4);
    }
    return low_lanes_first(
        interleave_in_lanes(owner(), std::move(rows), element_bytes, vector_bytes(), k_group));
  }

 private:
  static Xbyak::Ymm ymm(const Xbyak::Xmm& vector) { return Xbyak::Ymm(vector.getIdx()); }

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
