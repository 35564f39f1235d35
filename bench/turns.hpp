// Timing by turns. On a shared machine the speed drifts, so only times taken close together
// compare.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace tilepack::bench {

// Long enough to hide the clock, short enough that most turns see no interruption.
inline constexpr double usual_turn_seconds = 1e-3;

struct contender {
  std::string name;
  // Does the work `calls` times, and returns the seconds that count.
  std::function<double(std::size_t calls)> time;
  // It sits out the other rounds once its turns have taken this long.
  double budget_seconds = std::numeric_limits<double>::infinity();
};

// Seconds per call, by contender.
using timings = std::map<std::string, double>;

// Registers a row with Google Benchmark, whose iterations are our rounds.
void register_row(const std::string& name, int rounds, std::function<void(benchmark::State&)> row);

// Gives each contender one short turn a round. Returns the medians, and sets them as counters.
timings take_turns(benchmark::State& state, const std::vector<contender>& contenders,
                   double turn_seconds = usual_turn_seconds);

double median(std::vector<double> values);

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace tilepack::bench
