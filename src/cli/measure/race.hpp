// Timing by turns. On a shared machine the speed drifts, so only times taken close together
// compare.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace tilepack::bench {

// The contender that all others are compared with.
inline constexpr const char* ours = "tilepack";

struct contender {
  std::string name;
  // Does the work `calls` times, and returns the seconds that count.
  std::function<double(std::size_t calls)> time;
  // How many of its calls do the row's work.
  double calls_per_row = 1;
  // It sits out the other rounds once its turns have taken this long.
  double budget_seconds = std::numeric_limits<double>::infinity();
};

struct race {
  // Long enough to hide the clock, short enough that most turns see no interruption.
  double turn_seconds = 1e-3;
  // Of one turn each. A race of long calls ends sooner, but not before five.
  int rounds = 63;
  std::vector<contender> contenders{};
  // The work of one call, if it is of that kind.
  double bytes = 0;
  double operations = 0;
  std::vector<std::string> notes{};

  // By contender: the median for the row's work.
  std::map<std::string, double> seconds{};

  // Fills `seconds`, and drops the contenders, which may refer to the caller's variables.
  void run();
};

// Does something `calls` times. The loop is inside, so that nobody pays for std::function.
using work = std::function<void(std::size_t calls)>;

// Keeps the compiler from merging or dropping repeated calls.
inline void clobber_memory() { asm volatile("" ::: "memory"); }

template <class Call>
work repeat(const Call& call) {
  return [call = call](std::size_t calls) mutable {
    for (std::size_t i = 0; i < calls; ++i) {
      call();
      clobber_memory();
    }
  };
}

// A turn of several calls begins with one more, off the clock, which refills the caches.
contender timed(const std::string& name, const work& calls);

}  // namespace tilepack::bench
