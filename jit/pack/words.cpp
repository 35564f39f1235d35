#include "jit/pack/words.hpp"

#include <cstddef>

namespace tilepack::jit {

void tile_columns::separate(const Xbyak::Xmm& vector, int unit_bytes) const {
  const auto unit = static_cast<std::size_t>(unit_bytes);
  const std::size_t run_bytes = words_in_lane * unit;  // of one unit in a lane's four columns
  vector_constant in_lanes{};
  for (std::size_t i = 0; i < in_lanes.size(); ++i) {
    const std::size_t byte = i % lane_bytes;
    const std::size_t column = byte % run_bytes / unit;
    in_lanes.at(i) =
        static_cast<std::uint8_t>(column * word_bytes + byte / run_bytes * unit + byte % unit);
  }
  code().vpshufb(all(vector), all(vector), backend_.constant(in_lanes));

  const auto lanes = static_cast<std::size_t>(vector_bytes() / lane_bytes);
  if (lanes == 1) return;
  // Xbyak takes the wider registers as this type.
  const auto wide = [&](const Xbyak::Xmm& named) {
    return Xbyak::Ymm(named.getIdx(), all(named).getKind(), 8 * vector_bytes());
  };
  constexpr std::uint8_t middle_quarters_swapped = 0xD8;
  if (lanes == 2 && unit == 2)
    return code().vpermq(wide(vector), wide(vector), middle_quarters_swapped);
  const std::size_t run_words = run_bytes / word_bytes;
  vector_constant across_lanes{};
  for (std::size_t i = 0; i < lanes * words_in_lane; ++i) {
    const std::size_t run = i / run_words;
    across_lanes.at(i * word_bytes) = static_cast<std::uint8_t>(
        run % lanes * words_in_lane + run / lanes * run_words + i % run_words);
  }
  const vector_register order = owner_.new_vector();
  code().vmovups(all(order), backend_.constant(across_lanes));
  code().vpermd(wide(vector), wide(order), wide(vector));
}

}  // namespace tilepack::jit
