// The sizes of the data caches, from CPUID. Neither cpu_features (Intel only) nor glibc (which adds
// up all of an AMD package) gives them, but both vendors list them in one format.
#pragma once

#include <algorithm>
#include <cstdint>

#include "src/cpu/host.hpp"

namespace tilepack::cpu {

// All zeros for a leaf that the CPU lacks.
struct cpuid_result {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

// `cpuid(leaf, subleaf)` gives a `cpuid_result`. A cache that is not listed keeps its size.
template <class Cpuid>
void read_caches(const Cpuid& cpuid, description& cpu) {
  constexpr unsigned most_caches = 16;
  constexpr unsigned instruction_cache = 2;
  constexpr unsigned topology_leaf = 0xB;
  // Intel's efficiency cores share their L2 cache in fours. A larger count is a hypervisor's.
  constexpr std::int64_t most_sharing_cores = 4;
  const unsigned leaf = cpu.maker == vendor::amd ? 0x8000001D : 4;
  // Sharing counts APIC IDs, and this many of their low bits name a thread of one core.
  const cpuid_result topology = cpuid(topology_leaf, 0);
  const unsigned thread_bits = topology.ebx != 0 ? topology.eax & 0x1F : 1;

  for (unsigned index = 0; index < most_caches; ++index) {
    const cpuid_result cache = cpuid(leaf, index);
    const unsigned type = cache.eax & 0x1F;
    const unsigned level = cache.eax >> 5 & 0x7;
    if (type == 0) return;
    if (type == instruction_cache) continue;
    const std::int64_t cores = ((cache.eax >> 14 & 0xFFF) + 1) >> thread_bits;
    const std::int64_t ways = (cache.ebx >> 22) + 1;
    const std::int64_t partitions = (cache.ebx >> 12 & 0x3FF) + 1;
    const std::int64_t line_bytes = (cache.ebx & 0xFFF) + 1;
    const std::int64_t bytes = ways * partitions * line_bytes * (std::int64_t{cache.ecx} + 1);
    if (level == 1) cpu.level1_bytes = bytes;
    if (level == 2)
      cpu.level2_bytes = bytes / std::clamp<std::int64_t>(cores, 1, most_sharing_cores);
    if (level == 2 || level == 3) cpu.last_level_bytes = bytes;
  }
}

}  // namespace tilepack::cpu
