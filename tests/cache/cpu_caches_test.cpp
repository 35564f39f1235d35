// The sizes of the caches, read from the CPUID leaves of made-up CPUs.
#include <gtest/gtest.h>

#include <vector>

#include "src/cpu/caches.hpp"

namespace tilepack::test {
namespace {

struct listed_cache {
  unsigned level;
  unsigned kib;
  unsigned sharing_ids;
  unsigned type = 3;  // 1 for data, 2 for instructions, 3 for both
};

struct fake_cpu {
  cpu::vendor maker;
  unsigned thread_bits;
  std::vector<listed_cache> caches;
  bool has_topology_leaf = true;

  cpu::cpuid_result operator()(unsigned leaf, unsigned subleaf) const {
    if (leaf == 0xB && has_topology_leaf) return {thread_bits, 1U << thread_bits};
    if (leaf != (maker == cpu::vendor::amd ? 0x8000001D : 4) || subleaf >= caches.size()) return {};
    // 16 ways of 64 bytes, so a set has 1 KiB. Each count is stored less one.
    const listed_cache& cache = caches[subleaf];
    return {cache.type | cache.level << 5 | (cache.sharing_ids - 1) << 14, 15U << 22 | 63,
            cache.kib - 1};
  }
};

using kib_list = std::vector<std::int64_t>;

// L1, L2 and the last level. Before reading they are 1, 2 and 3.
kib_list kib_of(const fake_cpu& fake) {
  cpu::description found{{}, 1 << 10, 2 << 10, 3 << 10, fake.maker};
  cpu::read_caches(fake, found);
  return {found.level1_bytes >> 10, found.level2_bytes >> 10, found.last_level_bytes >> 10};
}

TEST(CpuCaches, ThreadsOfOneCoreDoNotHalveItsLevel2) {
  for (const cpu::vendor maker : {cpu::vendor::intel, cpu::vendor::amd}) {
    fake_cpu server{maker, 1, {{1, 48, 2, 1}, {1, 32, 2, 2}, {2, 1024, 2}, {3, 32768, 16}}};
    EXPECT_EQ(kib_of(server), (kib_list{48, 1024, 32768}));
    server.has_topology_leaf = false;
    EXPECT_EQ(kib_of(server), (kib_list{48, 1024, 32768}));
  }
}

TEST(CpuCaches, ALevel2ThatCoresShareCountsByItsShare) {
  const auto level2_kib = [](unsigned thread_bits, unsigned sharing_ids) {
    return kib_of({cpu::vendor::intel, thread_bits, {{2, 4096, sharing_ids}}})[1];
  };
  EXPECT_EQ(level2_kib(0, 1), 4096);
  EXPECT_EQ(level2_kib(1, 1), 4096);
  EXPECT_EQ(level2_kib(0, 2), 2048);
  EXPECT_EQ(level2_kib(1, 8), 1024);
  EXPECT_EQ(level2_kib(0, 64), 1024) << "a hypervisor's count should stop at four cores";
}

TEST(CpuCaches, TheLastLevelCountsWholeEvenIfItIsLevel2) {
  EXPECT_EQ(kib_of({cpu::vendor::intel, 0, {{1, 32, 1, 1}, {2, 2048, 4}}}),
            (kib_list{32, 512, 2048}));
}

TEST(CpuCaches, ThoseThatAreNotListedKeepTheirSizes) {
  EXPECT_EQ(kib_of({cpu::vendor::other, 0, {}}), (kib_list{1, 2, 3}));
}

}  // namespace
}  // namespace tilepack::test
