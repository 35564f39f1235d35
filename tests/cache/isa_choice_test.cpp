// Which instruction set a transform gets.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <utility>

#include "src/cpu/host.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

TEST(IsaChoice, TakesTheBestPackerUnderTheCeiling) {
  for (const auto& [ceiling, expected] : {std::pair{isa::reference, isa::reference},
                                          {isa::avx2_vnni, isa::avx2},
                                          {isa::avx512_vnni, isa::avx512},
                                          {isa::amx, isa::avx512_bf16},
                                          {isa::best, isa::avx512_bf16}}) {
    const isa selected = transform(plain_desc(4, 4), {ceiling}).selected_isa();
    if (expected <= cpu::host().best()) {
      EXPECT_EQ(selected, expected);
    } else {
      EXPECT_LE(selected, cpu::host().best());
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
