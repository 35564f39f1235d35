// Each test's own child gives up some of its rights to executable memory.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>

#include "jit/memory/serialize_cores.hpp"
#include "tests/process/child_process.hpp"
#include "tests/process/fixture.hpp"
#include "tests/process/serializing.hpp"
#include "tests/process/usage.hpp"
#include "tests/process/workload.hpp"

namespace tilepack::test {
namespace {

// From now on `call` gets this answer if its third argument has all of `bits`.
bool forbid(unsigned call, unsigned bits = 0, unsigned answer = SECCOMP_RET_ERRNO | EPERM) {
  constexpr unsigned third_argument = offsetof(seccomp_data, args) + 2 * sizeof(std::uint64_t);
  std::vector<sock_filter> steps{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
                                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, third_argument),
                                 BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, answer),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
         prctl(PR_SET_SECCOMP, long{SECCOMP_MODE_FILTER}, &filter) == 0;
}

// Linux 6.3 has the rule built in. The filters say the same, as systemd's do.
bool forbid_writing_then_executing() {
  constexpr int set_mdwe = 65;
  constexpr long refuse_exec_gain = 1;
  return prctl(set_mdwe, refuse_exec_gain, 0L, 0L, 0L) == 0 ||
         (forbid(SYS_mmap, PROT_WRITE | PROT_EXEC) && forbid(SYS_mprotect, PROT_EXEC));
}

bool forbid_new_executable_memory() {
  return forbid(SYS_mmap, PROT_EXEC) && forbid(SYS_mprotect, PROT_EXEC);
}

class Sandbox : public with_empty_cache {
 protected:
  static void expect_no_fault_under(bool (*restrict_rights)(), std::string (*work)()) {
    const std::string unavailable = "this system does not let a process restrict itself";
    const std::string fault =
        child_process([&] { return restrict_rights() ? work() : unavailable; }).fault();
    if (fault == unavailable) GTEST_SKIP() << unavailable;
    EXPECT_EQ(fault, "");
  }
};

TEST_F(Sandbox, KernelsRunWhereWritableMemoryCannotBecomeExecutable) {
  expect_no_fault_under(forbid_writing_then_executing, []() -> std::string {
    void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(page, 1, PROT_READ | PROT_EXEC) == 0) return "the rule does not hold";
    cache::set_limit_bytes(64 << 10);
    const transform anchor(numbered_desc(0));  // so that its slab is reused
    return churn(1, 2000) + workload(1).advance(30);
  });
}

TEST_F(Sandbox, KernelsRunWhereMemoryFilesAreRefused) {
  expect_no_fault_under([] { return forbid(SYS_memfd_create); },
                        [] {
                          workload work(1);
                          const std::string fault = work.advance(30);
                          return slab_descriptors().empty() ? fault : "a slab was made";
                        });
}

TEST_F(Sandbox, CoresAreSerializedWhereMadviseIsRefused) {
  expect_no_fault_under([] { return forbid(SYS_madvise) && forbid(SYS_membarrier); },
                        [] { return serializing_fault(200); });
}

TEST_F(Sandbox, KernelsRunWhereMembarrierIsFatal) {
  if (jit::tlb_flush_of_this_cpu() == jit::tlb_flush::broadcast) {
    GTEST_SKIP() << "this CPU has INVLPGB, and so needs membarrier";
  }
  expect_no_fault_under([] { return forbid(SYS_membarrier, 0, SECCOMP_RET_TRAP); },
                        [] { return churn(0, 20); });
}

std::string fallback_fault(const job& asked) {
  const std::string reason =
      "the system refused memory for generated code (mprotect: Operation not permitted)";
  const checked_object scalar(asked);
  if (scalar.selected_isa() != isa::reference) return "a kernel was made; ";
  if (scalar.why_no_better_isa() != reason) return "the reason is " + scalar.why_no_better_isa();
  try {
    const checked_object strict(asked, {.allow_fallback = false});
    return "nothing was thrown without a fallback; ";
  } catch (const error& refusal) {
    const bool explains = std::string(refusal.what()).starts_with(reason);
    if (refusal.status() != status::system_failure || !explains) throw;
  }
  return scalar.first_fault();
}

TEST_F(Sandbox, TheReferenceRunsAndSaysWhyWithoutExecutableMemory) {
  expect_no_fault_under(forbid_new_executable_memory, [] {
    return fallback_fault(pack_case{numbered_desc(77)}) +
           fallback_fault(pack_case{numbered_desc(77), defer_all}) + fallback_fault(small_gemm()) +
           fallback_fault(small_matmul());
  });
}

TEST_F(Sandbox, ANewShapeRunsTheGeneralKernelThatWasMadeBefore) {
  ASSERT_EQ(churn(0, 1), "");
  expect_no_fault_under(forbid_new_executable_memory, []() -> std::string {
    transform_desc desc = numbered_desc(0);
    desc.k += 2;
    const checked_object later(pack_case{desc}, {.allow_fallback = false});
    return later.selected_isa() == isa::reference ? "the reference runs" : later.first_fault();
  });
}

TEST_F(Sandbox, CachedKernelsStillRunWithoutNewExecutableMemory) {
  ASSERT_EQ(churn(0, 10), "");
  expect_no_fault_under(forbid_new_executable_memory, [] { return churn(0, 10); });
}

}  // namespace
}  // namespace tilepack::test
