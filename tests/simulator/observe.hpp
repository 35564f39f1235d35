// What tests can learn about the kernels that run in the simulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack::simulator {

struct access {
  std::uintptr_t address;
  std::size_t bytes;
};

struct observation {
  // In program order. A masked access gives one entry for each run of enabled elements.
  std::vector<access> reads, writes;
  std::int64_t kernel_calls = 0, instructions = 0, streaming_stores = 0, masked_accesses = 0;
  // Empty, or why the first kernel to fault was stopped, with the instruction and its offset.
  std::string fault;
};

// Runs `calls` on this thread; kernels that it enters may use only what `allowed` permits.
observation observe(isa allowed, const std::function<void()>& calls);

}  // namespace tilepack::simulator
