#include "src/cli/measure/turn_order.hpp"

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

namespace tilepack::bench {

turn_order::turn_order(std::size_t contenders, std::size_t last)
    : times_followed_(contenders, std::vector<std::size_t>(contenders)), last_(last) {}

// Grows with how often its pairs have met already. Two turns in a row are the worst.
std::size_t turn_order::unfairness(const std::vector<std::size_t>& order) const {
  if (order.front() == last_) return std::numeric_limits<std::size_t>::max();
  std::size_t sum = 0;
  std::size_t earlier = last_;
  for (const std::size_t later : order) {
    const std::size_t times = times_followed_[std::exchange(earlier, later)][later];
    sum += times * times;
  }
  return sum;
}

std::vector<std::size_t> turn_order::next_round(std::vector<std::size_t> playing) {
  // It goes on from row to row, so that what unevenness is left falls on others each time.
  static std::minstd_rand random;
  constexpr int draws = 500;

  std::vector<std::size_t> fairest = playing;
  for (int draw = 0; draw < draws; ++draw) {
    std::shuffle(playing.begin(), playing.end(), random);
    if (draw == 0 || unfairness(playing) < unfairness(fairest)) fairest = playing;
  }
  for (const std::size_t later : fairest) ++times_followed_[std::exchange(last_, later)][later];
  return fairest;
}

}  // namespace tilepack::bench
