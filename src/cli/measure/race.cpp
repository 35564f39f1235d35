#include "src/cli/measure/race.hpp"

#include <alloca.h>

#include <algorithm>

#include "src/cli/measure/buffers.hpp"
#include "src/cli/measure/turn_order.hpp"
#include "src/cli/timing.hpp"

namespace tilepack::bench {
namespace {

std::size_t calls_per_turn(const contender& who, double turn_seconds) {
  if (who.time(1) > 50 * turn_seconds) return 1;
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
  asm volatile("" : : "r"(alloca(line_bytes + round * move_bytes % page_bytes)) : "memory");
  return who.time(calls);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

void race::run() {
  const std::size_t count = contenders.size();
  std::vector<std::size_t> calls(count);
  for (std::size_t i = 0; i < count; ++i) calls[i] = calls_per_turn(contenders[i], turn_seconds);

  std::vector<std::vector<double>> samples(count);
  std::vector<double> spent_seconds(count);
  const double long_seconds = 3 * turn_seconds * rounds;
  turn_order order(count, count - 1);
  for (int round = 0; round < rounds && (round < 5 || spent_seconds[0] < long_seconds); ++round) {
    std::vector<std::size_t> playing;
    for (std::size_t i = 0; i < count; ++i)
      if (spent_seconds[i] <= contenders[i].budget_seconds) playing.push_back(i);
    for (const std::size_t i : order.next_round(playing)) {
      const double turn = time_on_moved_stack(contenders[i], calls[i], samples[i].size());
      spent_seconds[i] += turn;
      samples[i].push_back(turn / static_cast<double>(calls[i]));
    }
  }
  for (std::size_t i = 0; i < count; ++i)
    seconds[contenders[i].name] = median(samples[i]) * contenders[i].calls_per_row;
  contenders.clear();
}

contender timed(const std::string& name, const work& calls) {
  return {name, [calls](std::size_t count) {
            if (count > 1) calls(1);
            return cli::seconds_of([&] { calls(count); });
          }};
}

}  // namespace tilepack::bench
