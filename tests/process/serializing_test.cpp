// Other cores serialize between the write of a kernel and running it.
#include "tests/process/serializing.hpp"

#include <gtest/gtest.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jit/memory/serialize_cores.hpp"
#include "tests/process/child_process.hpp"
#include "tests/process/fixture.hpp"

namespace tilepack::test {
namespace {

using Serializing = with_empty_cache;

TEST_F(Serializing, FreshAndReusedLinesAreTakenFromEveryCoreAfterTheWrite) {
  if (jit::tlb_flush_of_this_cpu() == jit::tlb_flush::broadcast) {
    GTEST_SKIP() << "this CPU has INVLPGB, and so uses membarrier";
  }
  EXPECT_EQ(serializing_fault(300), "");
}

TEST_F(Serializing, UsesMembarrierWhereAFlushInterruptsNoCore) {
  constexpr int serialize = MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE;
  const long offered = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  if (offered < 0 || (offered & serialize) == 0) GTEST_SKIP() << "this system lacks SYNC_CORE";
  child_process child([]() -> std::string {
    void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *static_cast<char*>(page) = 1;
    if (!jit::serialize_cores(page, 1, jit::tlb_flush::broadcast)) return "it was refused";
    if (!is_in_page_table(page)) return "it fell back";
    return syscall(SYS_membarrier, serialize, 0, 0) == 0 ? "" : "the process is not registered";
  });
  EXPECT_EQ(child.fault(), "");
}

}  // namespace
}  // namespace tilepack::test
