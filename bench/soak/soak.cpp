// Makes, runs, evicts and forks on eight threads for a long time, and checks every result.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

#include <tilepack/cache.hpp>

#include "tests/process/child_process.hpp"
#include "tests/process/usage.hpp"
#include "tests/process/workload.hpp"

namespace {

using namespace std::chrono_literals;
using namespace tilepack;
using std::chrono::steady_clock;

constexpr unsigned thread_count = 8;
constexpr std::size_t cache_limit_bytes = 256 << 10;
// Rare enough that slabs fill and are reused between forks, which seal them.
constexpr dim steps_between_forks = 1000;
constexpr int steps_of_a_child = 40;
constexpr auto longest_stall = 120s;

struct progress {
  std::atomic<bool> should_stop = false;
  std::atomic<unsigned> threads_running = thread_count;
  std::atomic<std::uint64_t> objects = 0;
  std::atomic<std::uint64_t> forks = 0;
  std::atomic<unsigned> faults = 0;
};

struct peaks {
  std::size_t resident_bytes = 0;
  std::size_t mappings = 0;
  std::size_t slabs = 0;
  std::size_t descriptors = 0;

  void sample() {
    resident_bytes = std::max(resident_bytes, test::resident_bytes());
    mappings = std::max(mappings, test::mappings().size());
    slabs = std::max(slabs, test::slabs().size());
    descriptors = std::max(descriptors, test::descriptors().size());
  }
};

std::string work_as_child(test::workload& inherited) {
  inherited.diverge();
  const std::string fault = inherited.check_kept();
  return fault.empty() ? inherited.advance(steps_of_a_child) : fault;
}

// A thread goes on working while its child does.
std::string work_until_stopped(std::uint64_t seed, progress& shared) {
  test::workload work(seed);
  test::case_source chance(~seed);
  std::optional<test::child_process> child;
  while (!shared.should_stop) {
    if (std::string fault = work.advance(1); !fault.empty()) return fault;
    ++shared.objects;
    if (!child && chance.one_in(steps_between_forks)) {
      child.emplace([&] { return work_as_child(work); });
      ++shared.forks;
    } else if (child && child->has_ended()) {
      if (!child->fault().empty()) break;
      child.reset();
    }
  }
  return child && !child->fault().empty() ? "after a fork: " + child->fault() : "";
}

void run_thread(std::uint64_t seed, progress& shared) {
  std::string fault;
  try {
    fault = work_until_stopped(seed, shared);
  } catch (const std::exception& thrown) {
    fault = thrown.what();
  }
  if (!fault.empty()) {
    std::cerr << "soak: the thread with seed " + std::to_string(seed) + ": " + fault + "\n";
    ++shared.faults;
    shared.should_stop = true;
  }
  --shared.threads_running;
}

void report(steady_clock::duration elapsed, const progress& shared, const peaks& most) {
  const cache_statistics counts = cache::statistics();
  std::cout << elapsed / 1s << " s: " << shared.objects << " objects, " << counts.kernels_made
            << " kernels made, " << counts.evictions << " evictions, " << shared.forks
            << " forks; at most " << (most.resident_bytes >> 10) << " KiB resident, "
            << most.mappings << " mappings (" << most.slabs << " slabs), " << most.descriptors
            << " descriptors\n"
            << std::flush;
}

// Samples and reports until the threads have ended.
void watch(std::chrono::seconds length, progress& shared) {
  const auto start = steady_clock::now();
  auto last_report = start;
  auto last_progress = start;
  std::uint64_t objects_seen = 0;
  peaks most;
  while (shared.threads_running != 0) {
    std::this_thread::sleep_for(50ms);
    most.sample();
    const auto now = steady_clock::now();
    if (now - start >= length) shared.should_stop = true;
    if (objects_seen != shared.objects) last_progress = now;
    objects_seen = shared.objects;
    if (now - last_progress > longest_stall) {
      std::cerr << "soak: a thread hung\n";
      std::_Exit(1);
    }
    if (now - last_report >= 60s && !shared.should_stop) {
      report(now - start, shared, most);
      last_report = now;
    }
  }
  report(steady_clock::now() - start, shared, most);
}

std::optional<unsigned> number_in(std::string_view text) {
  unsigned number = 0;
  const auto read = std::from_chars(text.begin(), text.end(), number);
  if (read.ec != std::errc{} || read.ptr != text.end()) return std::nullopt;
  return number;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<unsigned> seconds = argc > 1 ? number_in(argv[1]) : 600;
  const std::optional<unsigned> seed = argc > 2 ? number_in(argv[2]) : std::random_device()();
  if (argc > 3 || !seconds || !seed || *seconds == 0) {
    std::cerr << "Usage: soak [SECONDS [SEED]], both whole numbers, and SECONDS at least 1\n";
    return 2;
  }
  std::cout << thread_count << " threads for " << *seconds << " s, a cache of "
            << (cache_limit_bytes >> 10) << " KiB, seed " << *seed << '\n'
            << std::flush;

  cache::set_limit_bytes(cache_limit_bytes);
  progress shared;
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (std::uint64_t i = 0; i < thread_count; ++i) {
    threads.emplace_back(run_thread, *seed + i, std::ref(shared));
  }
  watch(std::chrono::seconds(*seconds), shared);
  for (std::thread& thread : threads) thread.join();
  std::cout << (shared.faults == 0 ? "Every result equalled the reference's.\n" : "FAILED\n");
  return shared.faults == 0 ? 0 : 1;
}
