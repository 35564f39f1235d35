// What tests can learn about the kernels that run in the simulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

#include "src/cpu/features.hpp"
#include "tests/simulator/instruction_mix.hpp"

namespace tilepack::simulator {

struct access {
  std::uintptr_t address;
  std::size_t bytes;
};

struct observation {
  // In program order. A masked access gives one entry for each run of enabled elements,
  // and a tile one for each row.
  std::vector<access> reads, writes;
  std::vector<access> prefetches;  // of prefetcht0 and prefetcht1, one byte each
  std::int64_t kernel_calls = 0, instructions = 0, streaming_stores = 0, masked_accesses = 0;
  std::int64_t tile_loads = 0, tile_dot_products = 0;
  std::int64_t tile_configurations = 0;  // runs of ldtilecfg
  instruction_mix mix;
  // Empty, or why the first kernel to fault was stopped, with the instruction and its offset.
  std::string fault;
};

// Runs `calls` on this thread; kernels that it enters may use only what `allowed` permits.
observation observe(isa allowed, const std::function<void()>& calls);

// Whether this thread has a tile configuration that it has not released.
bool tiles_configured();

// Gives this thread some other valid configuration and junk in its tiles, as another library would.
void clobber_tiles();

// How often `cpu::amx_obstacle()` has asked the operating system for permission.
int amx_requests();

// What `cpu::amx_obstacle()` answers from now on; null restores AMX. `reason` is not copied.
void set_amx_obstacle(const char* reason);

// While one lives, the simulated CPU reports these caches in place of its small ones.
struct cache_override {
  cache_override(std::int64_t level1_bytes, std::int64_t level2_bytes,
                 std::optional<std::int64_t> last_level_bytes);
  cache_override(const cache_override&) = delete;
  cache_override& operator=(const cache_override&) = delete;
  ~cache_override();
};

// While one lives, the simulated CPU is AMD's.
struct amd_override {
  amd_override();
  amd_override(const amd_override&) = delete;
  amd_override& operator=(const amd_override&) = delete;
  ~amd_override();
};

// While one lives, the simulated CPU lacks these features, and their instructions fault.
struct missing_features {
  explicit missing_features(cpu::feature_set missing);
  missing_features(const missing_features&) = delete;
  missing_features& operator=(const missing_features&) = delete;
  ~missing_features();
};

}  // namespace tilepack::simulator
