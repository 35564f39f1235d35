#include "jit/emit/words.hpp"

#include <cstddef>

namespace tilepack::jit {

void tile_columns::move_byte(const Xbyak::Xmm& result, const Xbyak::Xmm& from, int byte,
                             int to_byte) const {
  vector_constant order{};
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto place = static_cast<int>(i % lane_bytes);
    order.at(i) = place % word_bytes == to_byte ? static_cast<std::uint8_t>(place - to_byte + byte)
                                                : shuffled_zero;
  }
  code().vpshufb(all(result), all(from), backend_.constant(order));
}

void tile_columns::separate_in_lanes(const Xbyak::Xmm& vector, int unit_bytes) const {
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
}

void tile_columns::join_lanes(const Xbyak::Xmm& vector, int unit_bytes) const {
  const auto lanes = static_cast<std::size_t>(vector_bytes() / lane_bytes);
  if (lanes == 1) return;
  const auto wide = [&](const Xbyak::Xmm& named) { return as_wide(named, vector_bytes()); };
  constexpr std::uint8_t middle_quarters_swapped = 0xD8;
  if (lanes == 2 && unit_bytes == 2)
    return code().vpermq(wide(vector), wide(vector), middle_quarters_swapped);
  const auto run_words = static_cast<std::size_t>(unit_bytes);  // of one unit in a lane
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
