// Objects that share a kernel. The cache's limit and counts are in tests/process.
#include <gmock/gmock.h>

#include <cstdint>
#include <latch>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {
namespace {

TILEPACK_EACH_ISA(Cache);

TEST_P(Cache, GivesRacingThreadsOneKernel) {
  // All stay alive, or a freed kernel's address could come back.
  std::vector<transform> made(8, make(plain_desc(1, 1)));
  std::latch start(8);
  std::vector<std::thread> threads;
  threads.reserve(made.size());
  for (transform& packer : made) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      packer = make(plain_desc(21, 19));
    });
  }
  for (std::thread& thread : threads) thread.join();
  const transform later = make(plain_desc(21, 19));
  for (const transform& packer : made) EXPECT_EQ(packer.inspect().address, later.inspect().address);
}

TEST_P(Cache, NeverTakesAKernelFromALiveOrMovedFromObject) {
  transform first = make(plain_desc(2, 2));
  const transform second = std::move(first);  // NOLINT(*-move-const-arg)
  cache::clear();                             // so that only the objects hold it
  for (dim n = 3; n < 1500; ++n) make(plain_desc(2, n));

  const auto src = counting<std::int16_t>(4);
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move): the point of the test
  for (const transform* packer : {&std::as_const(first), &second}) {
    std::vector<std::int16_t> dst(4);
    run([&] { packer->execute(src.data(), dst.data()); });
    EXPECT_THAT(dst, testing::ElementsAre(1, 3, 2, 4));
  }
}

}  // namespace
}  // namespace tilepack::test
