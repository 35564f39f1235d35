// Where generated code lives, and what the host may do around it.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <future>
#include <map>
#include <set>

#include "tests/process/child_process.hpp"
#include "tests/process/fixture.hpp"
#include "tests/process/usage.hpp"

namespace tilepack::test {
namespace {

using CodeMemory = with_empty_cache;

constexpr std::size_t small_limit_bytes = 64 << 10;

bool holds(const mapping& range, const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return range.begin <= number && number < range.end;
}

mapping mapping_of(const transform& packer) {
  const void* address = packer.inspect().address;
  for (const mapping& each : mappings()) {
    if (holds(each, address)) return each;
  }
  return {};
}

std::size_t executable_mappings() {
  std::vector<mapping> all = mappings();
  std::erase_if(all, [](const mapping& each) { return each.permissions[2] != 'x'; });
  return all.size();
}

std::size_t slab_bytes() {
  std::size_t bytes = 0;
  for (const mapping& slab : slabs()) bytes += slab.end - slab.begin;
  return bytes;
}

TEST_F(CodeMemory, KernelsShareASlab) {
  const std::vector<transform> packers = numbered_transforms(0, 24);
  const mapping slab = mapping_of(packers[0]);
  EXPECT_TRUE(slab.is_slab()) << "'" << slab.name << "'";
  for (const transform& packer : packers) EXPECT_TRUE(holds(slab, packer.inspect().address));
  EXPECT_EQ(kernel_fault(packers), "");

  ASSERT_THAT(slab_descriptors(), testing::SizeIs(1));
  EXPECT_EQ(fcntl(slab_descriptors()[0], F_GETFD), FD_CLOEXEC);
}

TEST_F(CodeMemory, HasNoWritableView) {
  const std::vector<transform> packers = numbered_transforms(0, 500);
  const multiplication product = create(small_matmul(), {});
  ASSERT_FALSE(slabs().empty());
  for (const mapping& each : mappings()) {
    EXPECT_THAT(each.permissions, testing::Not(testing::HasSubstr("wx"))) << each.name;
  }
  for (const mapping& slab : slabs()) EXPECT_EQ(slab.permissions, "r-xs");
}

TEST_F(CodeMemory, IsNotWritableAndIsWhatInspectShows) {
  for (const dim k : {dim{33}, at_run_time}) {
    const transform packer(plain_desc(k, 17));
    const kernel_info kernel = packer.inspect();
    EXPECT_THAT(mapping_of(packer).permissions, testing::StartsWith("r-x"));
    ASSERT_FALSE(kernel.code.empty());
    EXPECT_EQ(std::memcmp(kernel.address, kernel.code.data(), kernel.code.size()), 0);
  }
}

TEST_F(CodeMemory, AReusedSlotRunsTheNewCode) {
  cache::set_limit_bytes(small_limit_bytes);
  const transform anchor(numbered_desc(0));  // or its slab could be replaced, not reused
  const mapping slab = mapping_of(anchor);
  std::map<const void*, std::vector<std::uint8_t>> code_that_ran;
  int reuses = 0;
  for (dim number = 1; number < 10'000 && reuses < 50; ++number) {
    const transform packer(numbered_desc(number));
    ASSERT_EQ(kernel_fault(packer), "");
    const kernel_info kernel = packer.inspect();
    if (!holds(slab, kernel.address)) continue;
    std::vector<std::uint8_t>& before = code_that_ran[kernel.address];
    if (!before.empty() && before != kernel.code) ++reuses;
    before = kernel.code;
  }
  EXPECT_EQ(reuses, 50);
  EXPECT_EQ(kernel_fault(anchor), "");
}

TEST_F(CodeMemory, EmptySlabsAreGivenBackButOneSmallOne) {
  std::vector<transform> packers;
  while (slabs().size() < 3 && packers.size() < 20'000) {
    const std::vector<transform> more = numbered_transforms(std::ssize(packers), 200);
    packers.insert(packers.end(), more.begin(), more.end());
  }
  cache::clear();
  ASSERT_GE(slabs().size(), 3U);
  EXPECT_EQ(kernel_fault(packers), "");

  packers.clear();
  EXPECT_LE(slab_bytes(), 256U << 10);
  EXPECT_LE(slab_descriptors().size(), 1U);
}

TEST_F(CodeMemory, AddingKernelsLeavesRunningNeighboursAlone) {
  cache::set_limit_bytes(small_limit_bytes);
  const std::vector<transform> running = numbered_transforms(0, 8);
  const mapping slab = mapping_of(running[0]);
  std::atomic<bool> is_done = false;
  const auto run = [&] {
    std::string fault;
    while (fault.empty() && !is_done) fault = kernel_fault(running);
    return fault;
  };
  std::array runners{std::async(std::launch::async, run), std::async(std::launch::async, run)};

  // Until the slab has been filled, mapped again and written over.
  std::set<const void*> slots;
  const dim wanted_reuses = full_or_quick(20'000, 100);
  dim reuses = 0;
  for (dim number = 8; number < 200'000 && reuses < wanted_reuses; ++number) {
    const void* address = transform(numbered_desc(number)).inspect().address;
    if (holds(slab, address) && !slots.insert(address).second) ++reuses;
  }
  is_done = true;
  for (auto& runner : runners) EXPECT_EQ(runner.get(), "");
  EXPECT_EQ(reuses, wanted_reuses);
}

TEST_F(CodeMemory, ManyLiveKernelsNeedFewMappings) {
  const std::size_t mappings_before = executable_mappings();
  const std::size_t descriptors_before = descriptors().size();
  const std::vector<transform> packers = numbered_transforms(0, full_or_quick(100'000, 3000));
  EXPECT_LE(executable_mappings(), mappings_before + 25);
  EXPECT_LE(descriptors().size(), descriptors_before + 25);
  EXPECT_EQ(kernel_fault(packers), "");

  std::set<const void*> addresses;
  for (const transform& packer : packers) addresses.insert(packer.inspect().address);
  EXPECT_EQ(addresses.size(), packers.size());
}

TEST_F(CodeMemory, EndlessShapesStayWithinTwiceTheLimit) {
  if (has_sanitizer_heap) GTEST_SKIP() << "a sanitizer's heap holds on to freed memory";
  const dim shapes = full_or_quick(1'000'000, 12'000);
  const auto limit_bytes =
      static_cast<std::size_t>(full_or_quick(cache::default_limit_bytes, 1 << 20));
  cache::set_limit_bytes(limit_bytes);
  malloc_trim(0);  // or the heap of earlier tests would hide the growth
  const std::size_t before_bytes = resident_bytes();
  const std::uint64_t kernels_before = cache::statistics().kernels_made;
  std::size_t most_bytes = 0;
  for (dim first = 0; first < shapes; first += 1000) {
    ASSERT_EQ(churn(first, 1000), "");
    most_bytes = std::max(most_bytes, resident_bytes());
  }
  EXPECT_GE(cache::statistics().kernels_made - kernels_before, static_cast<std::uint64_t>(shapes));
  EXPECT_LE(most_bytes, before_bytes + 2 * limit_bytes);
  RecordProperty("growth_bytes", std::to_string(most_bytes - before_bytes));
}

std::string replace_every_descriptor(int (*open_file)()) {
  std::vector<transform> old = numbered_transforms(0, 20);
  if (slab_descriptors().empty()) return "there is no slab's descriptor to close";
  const std::vector<int> closed = descriptors();
  for (const int number : closed) close(number);
  std::vector<int> files;
  while (files.empty() || files.back() < *std::max_element(closed.begin(), closed.end())) {
    files.push_back(open_file());
    if (files.back() < 0) return "cannot open a file";
  }

  std::string fault = kernel_fault(numbered_transforms(20, 200)) + kernel_fault(old);
  if (slab_descriptors().empty()) fault += "no new slab was started; ";
  old.clear();
  cache::clear();
  for (const int number : files) {
    struct stat file {};
    if (fstat(number, &file) != 0) fault += "the host's file was closed; ";
    if (file.st_size != 0) fault += "the host's file was written to; ";
  }
  return fault;
}

TEST_F(CodeMemory, LeavesAloneTheFilesThatTookItsDescriptors) {
  // A memory file is the hardest to tell from a slab.
  for (const auto open_file : {+[] { return memfd_create("host", 0); },
                               +[] {
                                 std::FILE* file = std::tmpfile();
                                 return file != nullptr ? fileno(file) : -1;
                               }}) {
    EXPECT_EQ(child_process([&] { return replace_every_descriptor(open_file); }).fault(), "");
  }
}

TEST_F(CodeMemory, WorksWhereNoFileMayGrow) {
  for (const dim made_before : {0, 10}) {
    child_process child([&]() -> std::string {
      const std::vector<transform> old = numbered_transforms(0, made_before);
      const rlimit nothing{0, 0};
      if (setrlimit(RLIMIT_FSIZE, &nothing) != 0) return "setrlimit failed";
      return churn(10, 20) + kernel_fault(old);
    });
    EXPECT_EQ(child.fault(), "") << "with " << made_before << " kernels made before";
  }
}

TEST_F(CodeMemory, NeverTakesThePlaceOfAClosedStandardStream) {
  child_process child([] {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
    const std::vector<transform> packers = numbered_transforms(0, 20);
    std::string fault = mapping_of(packers[0]).is_slab() ? "" : "no slab was used; ";
    for (const int number : descriptors()) {
      if (number <= STDERR_FILENO) fault += "descriptor " + std::to_string(number) + " is open; ";
    }
    return fault + kernel_fault(packers);
  });
  EXPECT_EQ(child.fault(), "");
}

}  // namespace
}  // namespace tilepack::test
