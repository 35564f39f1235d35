// The fixture of tests that run once for each instruction set.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "src/cpu/host.hpp"
#include "tests/support/machine.hpp"

namespace tilepack::test {

class each_isa : public testing::TestWithParam<isa> {
 protected:
  void SetUp() override {
    if (cpu::host().best() < GetParam()) {
      GTEST_SKIP() << "this CPU lacks " << GetParam() << "; the simulated run covers it";
    }
  }

  static transform make(const transform_desc& desc) {
    const transform made(desc, {GetParam()});
    EXPECT_EQ(made.selected_isa(), GetParam());
    return made;
  }

  static void run(const std::function<void()>& calls) {
    if (const auto seen = run_on_machine(GetParam(), calls)) {
      EXPECT_EQ(seen->fault, "");
    }
  }
};

// The reference generates no code, so there is nothing to simulate.
inline std::vector<isa> packing_isas() {
  std::vector<isa> levels{isa::avx2, isa::avx512, isa::avx512_bf16};
  if (!is_simulated()) levels.push_back(isa::reference);
  return levels;
}

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): it names a suite
#define TILEPACK_SUITE_OVER(suite, fixture, levels) \
  using suite = fixture;                            \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(levels), testing::PrintToStringParamName())
#define TILEPACK_EACH_ISA(suite) \
  TILEPACK_SUITE_OVER(suite, ::tilepack::test::each_isa, ::tilepack::test::packing_isas())
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

// A sweep takes one case in this many: all with `./dev test --full`, few under a sanitizer.
inline int sampling_interval() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set no variable while threads run
  if (std::getenv("TILEPACK_TEST_FULL") != nullptr) return 1;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): as above. The emulator is slow, and sets this.
  if (const char* chosen = std::getenv("TILEPACK_TEST_INTERVAL")) return std::stoi(chosen);
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
  return 48;
#endif
#endif
  return 6;
}

}  // namespace tilepack::test
