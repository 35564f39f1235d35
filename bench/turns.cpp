#include "bench/turns.hpp"

#include <alloca.h>

#include <algorithm>
#include <utility>

#include "bench/buffers.hpp"
#include "bench/turn_order.hpp"

namespace tilepack::bench {
namespace {

std::size_t calls_per_turn(const contender& who, double turn_seconds) {
  std::size_t calls = 1;
  // Asked twice, so that one interruption cannot leave a contender with tiny turns.
  while (std::min(who.time(calls), who.time(calls)) < turn_seconds) calls *= 2;
  return calls;
}

// Where the stack lies within a page changes some kernels' speed by a fifth, and differs between
// contenders and between runs. So each round has another place, spread evenly over the page.
[[gnu::noinline]] double time_on_moved_stack(const contender& who, std::size_t calls,
                                             std::size_t round) {
  constexpr std::size_t move_bytes = 25 * line_bytes;
  benchmark::DoNotOptimize(alloca(line_bytes + round * move_bytes % page_bytes));
  return who.time(calls);
}

}  // namespace

void register_row(const std::string& name, int rounds, std::function<void(benchmark::State&)> row) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it.
  benchmark::RegisterBenchmark(name.c_str(), std::move(row))->Iterations(rounds)->UseManualTime();
}

timings take_turns(benchmark::State& state, const std::vector<contender>& contenders,
                   double turn_seconds) {
  std::vector<std::size_t> calls(contenders.size());
  std::transform(contenders.begin(), contenders.end(), calls.begin(),
                 [&](const contender& who) { return calls_per_turn(who, turn_seconds); });

  std::vector<std::vector<double>> samples(contenders.size());
  std::vector<double> spent_seconds(contenders.size());
  turn_order order(contenders.size(), contenders.size() - 1);
  while (state.KeepRunning()) {
    std::vector<std::size_t> playing;
    for (std::size_t i = 0; i < contenders.size(); ++i)
      if (spent_seconds[i] <= contenders[i].budget_seconds) playing.push_back(i);
    for (const std::size_t i : order.next_round(playing)) {
      const double seconds = time_on_moved_stack(contenders[i], calls[i], samples[i].size());
      spent_seconds[i] += seconds;
      samples[i].push_back(seconds / static_cast<double>(calls[i]));
    }
    state.SetIterationTime(samples.front().back());
  }

  timings medians;
  for (std::size_t i = 0; i < contenders.size(); ++i)
    state.counters[contenders[i].name] = medians[contenders[i].name] = median(samples[i]);
  return medians;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace tilepack::bench
