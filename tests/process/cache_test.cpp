// The cache's limit, order and counts, and objects that outlive what it holds.
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <iostream>
#include <latch>
#include <optional>
#include <thread>

#include "src/cache/kernel_cache.hpp"
#include "tests/process/checked_object.hpp"
#include "tests/process/fixture.hpp"

namespace tilepack::test {
namespace {

using KernelCache = with_empty_cache;
using KernelCacheDeathTest = with_empty_cache;

std::uint64_t kernels_made_by(const std::function<void()>& action) {
  const std::uint64_t before = cache::statistics().kernels_made;
  action();
  return cache::statistics().kernels_made - before;
}

// Asking puts it in the cache.
bool was_cached(const transform_desc& desc, const options& opts = {}) {
  const std::uint64_t misses = cache::statistics().misses;
  const transform made(desc, opts);
  return cache::statistics().misses == misses;
}

// They differ in a stride alone, so they share their general kernel.
transform_desc sibling(dim number) { return numbered_desc(100 + 256 * number); }

std::vector<job> one_of_each() {
  return {pack_case{numbered_desc(77)}, pack_case{plain_desc(9, 40, data_type::s8), defer_all},
          small_gemm(), small_matmul()};
}

std::vector<checked_object> make_all(const std::vector<job>& jobs) {
  std::vector<checked_object> made;
  made.reserve(jobs.size());
  for (const job& each : jobs) made.emplace_back(each, options{.allow_fallback = false});
  return made;
}

std::string fault_among(const std::vector<checked_object>& objects) {
  std::string fault;
  for (const checked_object& object : objects) fault += object.first_fault();
  return fault;
}

TEST_F(KernelCache, HoldsEightMebibytesByDefault) {
  EXPECT_EQ(cache::statistics().limit_bytes, 8U << 20);
  EXPECT_EQ(cache::default_limit_bytes, 8U << 20);
}

TEST_F(KernelCache, CountsWhatHappens) {
  const transform first(sibling(0));
  const cache_statistics before = cache::statistics();
  const transform second(sibling(1));
  const cache_statistics missed = cache::statistics();
  EXPECT_EQ(missed.misses, before.misses + 1);
  EXPECT_EQ(missed.kernels_made, before.kernels_made + 1);
  EXPECT_EQ(missed.entries, before.entries + 1);
  EXPECT_GT(missed.bytes, before.bytes + second.inspect().code.size());

  const transform again(sibling(1));
  const cache_statistics hit = cache::statistics();
  EXPECT_EQ(hit.hits, missed.hits + 1);
  EXPECT_EQ(hit.misses, missed.misses);
  EXPECT_EQ(hit.kernels_made, missed.kernels_made);
  EXPECT_EQ(hit.bytes, missed.bytes);
  EXPECT_EQ(hit.evictions, before.evictions);
}

TEST_F(KernelCache, NeverExceedsItsLimit) {
  case_source random(1);
  for (const std::size_t limit_bytes : {100U << 10, 20U << 10, 1000U, 1U}) {
    const std::uint64_t evictions = cache::statistics().evictions;
    cache::set_limit_bytes(limit_bytes);
    ASSERT_EQ(cache::statistics().limit_bytes, limit_bytes);
    for (int i = 0; i < 40; ++i) {
      ASSERT_LE(cache::statistics().bytes, limit_bytes) << "after " << i << " objects";
      const checked_object made(any_job(random));
    }
    EXPECT_GT(cache::statistics().evictions, evictions);
  }
}

TEST_F(KernelCache, WithALimitOfZeroKeepsNothing) {
  cache::set_limit_bytes(0);
  const std::vector<checked_object> objects = make_all(one_of_each());
  EXPECT_EQ(cache::statistics().entries, 0U);
  EXPECT_EQ(cache::statistics().bytes, 0U);
  EXPECT_EQ(fault_among(objects), "");
  EXPECT_FALSE(was_cached(sibling(0)));
  EXPECT_FALSE(was_cached(sibling(0)));
}

TEST_F(KernelCache, ClearDropsEveryEntryAndKeepsTheCounts) {
  cache::set_limit_bytes(1 << 20);
  const std::uint64_t kernels = kernels_made_by([] { make_all(one_of_each()); });
  EXPECT_EQ(kernels_made_by([] { make_all(one_of_each()); }), 0U);
  const cache_statistics before = cache::statistics();
  cache::clear();
  const cache_statistics after = cache::statistics();
  EXPECT_EQ(after.entries, 0U);
  EXPECT_EQ(after.bytes, 0U);
  EXPECT_EQ(after.limit_bytes, before.limit_bytes);
  EXPECT_EQ(after.hits, before.hits);
  EXPECT_EQ(after.misses, before.misses);
  EXPECT_EQ(after.evictions, before.evictions);
  EXPECT_EQ(after.kernels_made, before.kernels_made);
  EXPECT_EQ(kernels_made_by([] { make_all(one_of_each()); }), kernels);
}

TEST_F(KernelCache, DropsTheLeastRecentlyUsedFirst) {
  for (const dim number : {0, 1, 2, 3}) ASSERT_FALSE(was_cached(sibling(number)));
  for (const dim number : {2, 0}) ASSERT_TRUE(was_cached(sibling(number)));
  const std::uint64_t evictions = cache::statistics().evictions;
  for (int i = 0; i < 2; ++i) cache::set_limit_bytes(cache::statistics().bytes - 1);
  EXPECT_EQ(cache::statistics().evictions, evictions + 2);

  cache::set_limit_bytes(cache::default_limit_bytes);
  for (const dim number : {0, 2}) EXPECT_TRUE(was_cached(sibling(number))) << number;
  for (const dim number : {1, 3}) EXPECT_FALSE(was_cached(sibling(number))) << number;
}

TEST_F(KernelCache, IsKeyedByTheValueOfDescriptorAndOptions) {
  transform_desc desc = sibling(0);
  const transform first(desc);
  const transform parsed(parse_transform_desc(to_string(desc)));
  EXPECT_EQ(parsed.inspect().address, first.inspect().address);

  EXPECT_TRUE(was_cached(desc, {.allow_fallback = false}));
  EXPECT_FALSE(was_cached(desc, {.verify = true}));
  EXPECT_FALSE(was_cached(desc, {isa::reference}));
  ++desc.src.ld;  // at the same address
  EXPECT_FALSE(was_cached(desc));
  EXPECT_EQ(first.desc(), sibling(0));
}

TEST_F(KernelCache, EvictionLeavesLiveObjectsWorking) {
  cache::set_limit_bytes(64 << 10);
  const std::vector<checked_object> objects = make_all(one_of_each());
  ASSERT_EQ(churn(1000, 2000), "");  // enough to write over every freed slot
  EXPECT_FALSE(was_cached(numbered_desc(77)));
  EXPECT_EQ(fault_among(objects), "");
  cache::clear();
  EXPECT_EQ(fault_among(objects), "");
}

TEST_F(KernelCache, CanBeClearedAndResizedWhileThreadsUseIt) {
  const auto use = [] {
    std::string fault;
    for (dim i = 0; i < full_or_quick(300, 10); ++i) {
      fault += churn(0, 10) + fault_among(make_all(one_of_each()));
    }
    return fault;
  };
  std::array users{std::async(std::launch::async, use), std::async(std::launch::async, use)};
  case_source random(1);
  for (auto& user : users) {
    while (user.wait_for(std::chrono::microseconds(200)) != std::future_status::ready) {
      cache::set_limit_bytes(static_cast<std::size_t>(random.between(0, 100'000)));
      if (random.one_in(4)) cache::clear();
      const cache_statistics counts = cache::statistics();
      ASSERT_LE(counts.bytes, counts.limit_bytes);
    }
    EXPECT_EQ(user.get(), "");
  }
}

void race_to_make(const job& asked) {
  constexpr int thread_count = 16;
  std::latch start(thread_count);
  std::array<std::future<std::string>, thread_count> racers;
  for (auto& racer : racers) {
    racer = std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      return checked_object(asked).first_fault();
    });
  }
  for (auto& racer : racers) EXPECT_EQ(racer.get(), "");
}

TEST_F(KernelCache, SixteenRacingThreadsMakeNoMoreKernelsThanOne) {
  for (const job& asked : one_of_each()) {
    cache::clear();
    const std::uint64_t alone = kernels_made_by([&] { const checked_object made(asked); });
    ASSERT_GT(alone, 0U);
    for (dim round = 0; round < full_or_quick(100, 4); ++round) {
      cache::clear();
      ASSERT_EQ(kernels_made_by([&] { race_to_make(asked); }), alone);
    }
  }
  const transform with_the_general_kernel(sibling(0));
  EXPECT_EQ(kernels_made_by([] { race_to_make(pack_case{sibling(1)}); }), 1U);
}

// Its destructor runs the objects that it was given, and makes new ones.
struct last_user {
  std::vector<checked_object> objects;
  std::function<void(const std::string& fault)> report;

  last_user() = default;
  last_user(const last_user&) = delete;
  last_user& operator=(const last_user&) = delete;
  ~last_user() {  // NOLINT(bugprone-exception-escape): the test then fails, as it should
    if (!report) return;
    cache::clear();
    std::string fault = fault_among(objects);
    objects.clear();
    report(fault + fault_among(make_all(one_of_each())) + churn(0, 10));
  }
};

TEST_F(KernelCache, ServesTheDestructorsOfAnExitingThread) {
  std::string fault = "the destructor did not run";
  std::thread([&] {
    thread_local last_user user;  // made before the thread's first use, so destroyed after it
    user.objects = make_all(one_of_each());
    user.report = [&](const std::string& found) { fault = found; };
    EXPECT_EQ(fault_among(user.objects), "");
  }).join();
  EXPECT_EQ(fault, "");
}

// Made before any static object of the library, so destroyed after them.
[[gnu::init_priority(101)]] last_user static_user;

[[noreturn]] void exit_with_live_objects() {
  static_user.objects = make_all(one_of_each());
  static_user.report = [](const std::string& fault) { std::cerr << "faults: [" << fault << "]"; };
  std::exit(0);
}

TEST_F(KernelCacheDeathTest, ServesStaticDestructors) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_live_objects(), testing::ExitedWithCode(0), "faults: \\[\\]");
}

// It runs after the library has emptied its cache. So do the other threads, all along.
void (*after_unloading)() = nullptr;
[[gnu::destructor(101)]] void run_after_unloading() {
  if (after_unloading != nullptr) after_unloading();
}

[[noreturn]] void exit_with_busy_threads() {
  static constinit std::atomic<int> rounds = 0;
  for (const dim first : {0, 100'000}) {
    std::thread([first] {
      const std::vector<transform> old = numbered_transforms(first, 4);
      for (dim number = first; (kernel_fault(old) + churn(number, 1)).empty(); ++number) {
        ++rounds;
        std::this_thread::sleep_for(std::chrono::microseconds(100));  // lets the cache be emptied
      }
      std::_Exit(1);
    }).detach();
  }
  after_unloading = [] {
    for (const int until = rounds + 50; rounds < until;) std::this_thread::yield();
    std::cerr << "went on";
  };
  after_unloading();
  std::exit(0);
}

TEST_F(KernelCacheDeathTest, ServesOtherThreadsWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_busy_threads(), testing::ExitedWithCode(0), "went onwent on");
}

[[noreturn]] void exit_while_generating() {
  alarm(20);
  const turn_to_generate turn;
  std::exit(0);
}

// As a signal handler may.
TEST_F(KernelCacheDeathTest, LetsAThreadExitThatIsGenerating) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_while_generating(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tilepack::test
