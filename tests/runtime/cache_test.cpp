// Sharing kernels, and choosing their instruction set.
#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <latch>
#include <thread>
#include <utility>
#include <vector>

#include "src/cpu/host.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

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
  for (dim n = 3; n < 1500; ++n) make(plain_desc(2, n));

  const auto src = counting<std::int16_t>(4);
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move): the point of the test
  for (const transform* packer : {&std::as_const(first), &second}) {
    std::vector<std::int16_t> dst(4);
    run([&] { packer->execute(src.data(), dst.data()); });
    EXPECT_THAT(dst, testing::ElementsAre(1, 3, 2, 4));
  }
}

TEST(IsaChoice, TakesTheBestPackerUnderTheCeiling) {
  for (const auto& [ceiling, expected] : {std::pair{isa::reference, isa::reference},
                                          {isa::avx2_vnni, isa::avx2},
                                          {isa::avx512_vnni, isa::avx512},
                                          {isa::amx, isa::avx512_bf16},
                                          {isa::best, isa::avx512_bf16}}) {
    const isa selected = transform(plain_desc(4, 4), {ceiling}).selected_isa();
    if (expected <= cpu::host().best) {
      EXPECT_EQ(selected, expected);
    } else {
      EXPECT_LE(selected, cpu::host().best);
    }
  }
}

// The variable is read once, so each value needs a process of its own.
[[noreturn]] void report_choice_under(const char* ceiling) {
  setenv("TILEPACK_MAX_ISA", ceiling, 1);
  std::cerr << refusal([] { std::cerr << transform(plain_desc(4, 4)).selected_isa() << ' '; });
  std::_Exit(0);
}

TEST(IsaChoiceDeathTest, ObeysTheEnvironment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(report_choice_under("Reference"), testing::ExitedWithCode(0), "^reference ");
  EXPECT_EXIT(report_choice_under("sse"), testing::ExitedWithCode(0),
              "TILEPACK_MAX_ISA: 'sse' is not an instruction set; use one of reference, avx2,");
}

}  // namespace
}  // namespace tilepack::test
