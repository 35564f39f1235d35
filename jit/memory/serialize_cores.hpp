// The rule for cross-modifying code: a core must execute a serializing instruction between another
// core's write of code and running it (Intel SDM, volume 3A). It may have fetched the old bytes
// ahead, even of lines that it never ran. The writer sees to this, so that calls pay nothing.
#pragma once

#include <cstddef>

namespace tilepack::jit {

// How Linux takes a page out of the other cores' TLBs.
enum class tlb_flush {
  interrupt,  // Returning from it serializes, as does switching to the process.
  broadcast,  // AMD's INVLPGB, which disturbs no core.
};

tlb_flush tlb_flush_of_this_cpu() noexcept;

// Call it after writing to whole `pages` of a shared mapping. It drops them from the page table,
// which reaches every core that could have fetched from them; the next run finds them in the file
// again. False if the system refuses, as it does for locked memory.
bool serialize_cores(void* pages, std::size_t bytes, tlb_flush flush) noexcept;

}  // namespace tilepack::jit
