// Who follows whom. A contender inherits the caches of the one before, such as a peer's dirty
// lines, so over the rounds each must follow every other about equally often.
#pragma once

#include <cstddef>
#include <vector>

namespace tilepack::bench {

// Contenders are numbered from 0.
class turn_order {
 public:
  // `last` has just run.
  turn_order(std::size_t contenders, std::size_t last);

  // The order of the next round, which begins right after the one before. `playing` is not empty.
  std::vector<std::size_t> next_round(std::vector<std::size_t> playing);

 private:
  std::size_t unfairness(const std::vector<std::size_t>& order) const;

  std::vector<std::vector<std::size_t>> times_followed_;  // By the earlier, then the later.
  std::size_t last_;
};

}  // namespace tilepack::bench
