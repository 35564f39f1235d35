// The library on older CPUs, as QEMU emulates them. It stops at an instruction that they lack.
#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "tests/guest/child_process.hpp"

namespace tilepack::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

class EmulatedCpu : public testing::Test {
 protected:
  void SetUp() override {
    if (TILEPACK_SANITIZED) GTEST_SKIP() << "QEMU cannot hold a sanitizer's shadow memory";
    if (std::string_view(TILEPACK_QEMU).ends_with("NOTFOUND")) {
      GTEST_SKIP() << "qemu-x86_64 is missing; install qemu-user";
    }
  }

  static finished_child run_on(const char* cpu, const char* job, const char* value,
                               const strings& variables = {}) {
    return run_child({TILEPACK_QEMU, "-cpu", cpu, TILEPACK_GUEST_PROGRAM, job, value}, variables);
  }

  // A line each for a transform, a gemm and a matmul.
  static strings levels(const char* cpu) { return run_on(cpu, "levels", "best").out; }
  static strings strict_levels(const char* cpu, const char* ceiling = "best") {
    return run_on(cpu, "strict-levels", ceiling).out;
  }

  static std::string unsupported(const std::string& reason) {
    return "status 2: " + reason + ", and options.allow_fallback is false";
  }

  const std::string too_old = "the CPU or the operating system lacks AVX2 or F16C";
  const std::string only_avx2 = "avx2: the CPU or the operating system offers nothing above avx2";
};

TEST_F(EmulatedCpu, WithoutAvx2TheReferenceGivesRightResults) {
  for (const char* cpu : {"qemu64", "Nehalem"}) {
    EXPECT_THAT(run_on(cpu, "work", "48").out, ElementsAre("0 kernels replaced others")) << cpu;
  }
}

TEST_F(EmulatedCpu, WithoutAvx2OrF16cEveryObjectSaysWhyTheReferenceRuns) {
  for (const char* cpu : {"Nehalem", "IvyBridge", "Haswell,-f16c", "Haswell,-xsave"}) {
    EXPECT_EQ(levels(cpu), strings(3, "reference: " + too_old)) << cpu;
  }
}

TEST_F(EmulatedCpu, NehalemIsAnErrorIfFallingBackIsForbidden) {
  EXPECT_EQ(strict_levels("Nehalem"), strings(3, unsupported(too_old)));
  EXPECT_EQ(strict_levels("Nehalem", "avx2"), strings(3, unsupported(too_old)));
}

TEST_F(EmulatedCpu, AskingForTheReferenceIsNoFallback) {
  EXPECT_EQ(strict_levels("Nehalem", "reference"),
            strings(3, "reference: options.max_isa is reference"));
  EXPECT_EQ(run_on("Nehalem", "strict-levels", "best", {"TILEPACK_MAX_ISA=reference"}).out,
            strings(3, "reference: TILEPACK_MAX_ISA is reference"));
}

TEST_F(EmulatedCpu, AFallbackIsPrintedOnlyOnRequest) {
  EXPECT_THAT(run_on("Nehalem", "levels", "best").err,
              testing::Not(Contains(testing::StartsWith("tilepack"))));
  EXPECT_THAT(run_on("Nehalem", "levels", "best", {"TILEPACK_VERBOSE=1"}).err,
              Contains("tilepack: falling back: " + too_old).Times(3));
}

TEST_F(EmulatedCpu, HaswellRunsAvx2WhichIsNoFallback) {
  EXPECT_EQ(levels("Haswell"), strings(3, only_avx2));
  EXPECT_EQ(strict_levels("Haswell"), strings(3, only_avx2));
}

// QEMU keeps translations of code, and must learn that a slot now holds another kernel.
TEST_F(EmulatedCpu, HaswellGivesRightResultsWhileCodeMemoryIsReused) {
  EXPECT_GE(std::stoi(run_on("Haswell", "work", "600").out.at(0)), 200);
}

TEST_F(EmulatedCpu, WithoutFmaOnlyMultiplicationsFallBack) {
  const std::string no_fma = "the CPU lacks FMA";
  EXPECT_THAT(levels("Haswell,-fma"),
              ElementsAre(only_avx2, "reference: " + no_fma, "reference: " + no_fma));
  EXPECT_THAT(strict_levels("Haswell,-fma"),
              ElementsAre(only_avx2, unsupported(no_fma), unsupported(no_fma)));
  EXPECT_NO_THROW(run_on("Haswell,-fma", "work", "48"));
}

}  // namespace
}  // namespace tilepack::test
