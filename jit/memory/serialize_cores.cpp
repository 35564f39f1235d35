#include "jit/memory/serialize_cores.hpp"

#include <cpuid.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tilepack::jit {
namespace {

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

tlb_flush tlb_flush_of_this_cpu() noexcept {
  constexpr unsigned invlpgb = 1U << 3;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __get_cpuid(0x80000008, &eax, &ebx, &ecx, &edx);
  return (ebx & invlpgb) != 0 ? tlb_flush::broadcast : tlb_flush::interrupt;
}

bool serialize_cores(void* pages, std::size_t bytes, tlb_flush flush) noexcept {
  // Only where it is needed: registering takes milliseconds, and a sandbox that lets malloc call
  // madvise may still trap this.
  if (flush == tlb_flush::broadcast) {
    constexpr int serialize = MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE;
    constexpr int enrol = MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE;
    if (membarrier(serialize) || (membarrier(enrol) && membarrier(serialize))) return true;
  }
  return madvise(pages, bytes, MADV_DONTNEED) == 0;
}

}  // namespace tilepack::jit
