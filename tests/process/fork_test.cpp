// Parent and child both go on using the library.
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>

#include "tests/process/child_process.hpp"
#include "tests/process/fixture.hpp"
#include "tests/process/usage.hpp"
#include "tests/process/workload.hpp"

namespace tilepack::test {
namespace {

using Fork = with_empty_cache;
using ForkDeathTest = with_empty_cache;

constexpr const char* sanitizer_heap_may_hang =
    "a sanitizer's heap can hang in the child of a process whose other threads allocate";

// Enough kernels to fill a slab and go round it again.
constexpr dim slabful = 2000;

// Lets one process wait for the other.
class signal_pipe {
 public:
  signal_pipe() { EXPECT_EQ(pipe(ends_.data()), 0); }
  signal_pipe(const signal_pipe&) = delete;
  signal_pipe& operator=(const signal_pipe&) = delete;
  ~signal_pipe() {
    for (const int end : ends_) close(end);
  }

  bool send() const { return write(ends_[1], "", 1) == 1; }
  bool receive() const {
    char byte = 0;
    return read(ends_[0], &byte, 1) == 1;
  }

 private:
  std::array<int, 2> ends_{};
};

// Keeps the first, so that their slab stays and its other slots could be reused.
std::string free_and_replace(std::vector<transform>& packers) {
  packers.erase(packers.begin() + 1, packers.end());
  cache::clear();
  cache::set_limit_bytes(64 << 10);
  return churn(1000, slabful) + kernel_fault(packers);
}

TEST_F(Fork, TheChildRunsKernelsThatTheParentHasReplaced) {
  std::vector<transform> packers = numbered_transforms(0, 100);
  const signal_pipe replaced;
  child_process child([&] { return replaced.receive() ? kernel_fault(packers) : "no signal"; });
  EXPECT_EQ(free_and_replace(packers), "");
  ASSERT_TRUE(replaced.send());
  EXPECT_EQ(child.fault(), "");
}

TEST_F(Fork, TheParentRunsKernelsThatTheChildHasReplaced) {
  std::vector<transform> packers = numbered_transforms(0, 100);
  EXPECT_EQ(child_process([&] { return free_and_replace(packers); }).fault(), "");
  EXPECT_EQ(kernel_fault(packers), "");
}

TEST_F(Fork, NewKernelsOfBothSidesDoNotCollide) {
  const transform old(numbered_desc(0));
  const signal_pipe parent_has_made;
  child_process child([&] {
    return parent_has_made.receive() ? kernel_fault(numbered_transforms(500, 50)) : "no signal";
  });
  const std::vector<transform> own = numbered_transforms(1, 50);
  ASSERT_TRUE(parent_has_made.send());
  EXPECT_EQ(child.fault(), "");
  EXPECT_EQ(kernel_fault(own), "");
}

// As `_Fork` does.
child_process without_handlers(const std::function<std::string()>& work) {
  return child_process(work, std::chrono::seconds(60), [] {
    return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, nullptr, nullptr, nullptr, nullptr));
  });
}

TEST_F(Fork, AChildWithoutHandlersRunsKernelsThatTheParentHasReplaced) {
  std::vector<transform> packers = numbered_transforms(0, 100);
  const signal_pipe replaced;
  child_process child =
      without_handlers([&] { return replaced.receive() ? kernel_fault(packers) : "no signal"; });
  EXPECT_EQ(free_and_replace(packers), "");
  ASSERT_TRUE(replaced.send());
  EXPECT_EQ(child.fault(), "");
}

// Each side makes kernels after the other has, and then runs its own.
TEST_F(Fork, NewKernelsOfAChildWithoutHandlersDoNotCollide) {
  const transform old(numbered_desc(0));
  const signal_pipe child_has_made;
  const signal_pipe parent_has_made;
  child_process child = without_handlers([&]() -> std::string {
    const std::vector<transform> first = numbered_transforms(500, 20);
    if (!child_has_made.send() || !parent_has_made.receive()) return "no signal";
    return kernel_fault(numbered_transforms(600, 20)) + kernel_fault(first);
  });
  ASSERT_TRUE(child_has_made.receive());
  const std::vector<transform> own = numbered_transforms(1, 50);
  ASSERT_TRUE(parent_has_made.send());
  EXPECT_EQ(child.fault(), "");
  EXPECT_EQ(kernel_fault(own) + kernel_fault(old), "");
}

TEST_F(Fork, TheParentGoesOnReusingASlabThatItShared) {
  cache::set_limit_bytes(64 << 10);
  const transform anchor(numbered_desc(0));
  ASSERT_EQ(child_process([&] { return kernel_fault(anchor); }).fault(), "");
  const std::size_t slabs_before = slabs().size();
  EXPECT_EQ(churn(1, 3 * slabful), "");
  EXPECT_EQ(slabs().size(), slabs_before);
}

TEST_F(Fork, BothSidesKeepTheCacheAndTheChildGivesBackOldSlabs) {
  ASSERT_EQ(churn(0, 20), "");
  const auto use_and_clear = [&] {
    const std::uint64_t kernels_before = cache::statistics().kernels_made;
    std::string fault = churn(0, 20);
    if (cache::statistics().kernels_made != kernels_before) fault += "kernels were made again; ";
    cache::clear();
    return fault;
  };
  child_process child([&] {
    const std::size_t slabs_before = slabs().size();
    std::string fault = use_and_clear();
    if (slabs().size() >= slabs_before) fault += "an old slab stays; ";
    if (!slab_descriptors().empty()) fault += "an old descriptor stays; ";
    return fault;
  });
  EXPECT_EQ(child.fault(), "");
  EXPECT_EQ(use_and_clear(), "");
}

TEST_F(Fork, BetweenKernelsLeavesThemInOneSlab) {
  const std::size_t slabs_before = slabs().size();
  std::vector<transform> kept;
  for (dim number = 0; number < 30; ++number) {
    kept.emplace_back(numbered_desc(number));
    ASSERT_EQ(child_process([&] { return kernel_fault(kept); }).fault(), "");
  }
  EXPECT_LE(slabs().size(), slabs_before + 1);
}

TEST_F(Fork, GrandchildrenWorkToo) {
  workload work(1);
  ASSERT_EQ(work.advance(20), "");
  const auto go_on = [&] {
    work.diverge();
    return work.advance(20);
  };
  child_process child([&] {
    std::string fault = go_on();
    fault += child_process(go_on).fault();
    return fault + work.check_kept();
  });
  EXPECT_EQ(work.advance(20), "");
  EXPECT_EQ(child.fault(), "");
}

std::string make_one_of_each() {
  std::string fault = kernel_fault(transform(numbered_desc(7)));
  for (const product_case& call : {small_gemm(), small_matmul()}) {
    fault += checked_object(call, {.allow_fallback = false}).first_fault();
  }
  // This one asks for AMX.
  const product_case bf16{plain_product(3, 5, 8, data_type::bf16, data_type::bf16)};
  return fault + checked_object(bf16).first_fault();
}

TEST_F(Fork, WhileOtherThreadsGenerate) {
  cache::set_limit_bytes(0);
  std::atomic<bool> is_done = false;
  const auto repeat = [&](const std::function<std::string()>& step) {
    std::string fault;
    while (fault.empty() && !is_done) fault = step();
    return fault;
  };
  workload work(2);
  std::array busy{std::async(std::launch::async, repeat, [&] { return work.advance(1); }),
                  std::async(std::launch::async, repeat, make_one_of_each)};

  const transform old(numbered_desc(0));
  std::string fault;
  for (dim i = 0; i < full_or_quick(1000, 25) && fault.empty(); ++i) {
    fault = child_process([&] {
              return has_sanitizer_heap ? "" : make_one_of_each() + kernel_fault(old);
            }).fault();
  }
  is_done = true;
  EXPECT_EQ(fault, "");
  for (auto& thread : busy) EXPECT_EQ(thread.get(), "");
  if (has_sanitizer_heap) GTEST_SKIP() << "only the parent worked: " << sanitizer_heap_may_hang;
}

std::string fork_during_first_use(std::chrono::microseconds delay) {
  std::atomic<bool> has_started = false;
  auto first_user = std::async(std::launch::async, [&] {
    has_started = true;
    return make_one_of_each();
  });
  while (!has_started) std::this_thread::yield();
  const auto start = std::chrono::steady_clock::now();
  while (std::chrono::steady_clock::now() - start < delay) {
  }
  std::string fault = child_process(make_one_of_each, std::chrono::seconds(20)).fault();
  return fault + first_user.get();
}

// This process never uses the library, so each of its children starts afresh.
[[noreturn]] void fork_during_many_first_uses() {
  std::string fault = cache::statistics().misses == 0 ? "" : "the library was used before";
  for (dim i = 0; i < full_or_quick(1000, 30) && fault.empty(); ++i) {
    const std::chrono::microseconds delay(i % 30 * (i % 30));
    fault = child_process([&] { return fork_during_first_use(delay); }).fault();
  }
  std::cerr << fault;
  std::_Exit(fault.empty() ? 0 : 1);
}

TEST_F(ForkDeathTest, DuringTheVeryFirstUse) {
  if (has_sanitizer_heap) GTEST_SKIP() << sanitizer_heap_may_hang;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(fork_during_many_first_uses(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tilepack::test
