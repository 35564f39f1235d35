// The same bytes run in the simulator and on this CPU must leave the same state.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <xbyak/xbyak_util.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "tests/simulator/self_tests/bochs_errata.hpp"
#include "tests/simulator/self_tests/trial.hpp"

namespace tilepack::simulator {
namespace {

void run_natively(const program& code, test_state& state) {
  void* pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  std::memcpy(pages, code.data(), code.size());
  ASSERT_EQ(mprotect(pages, code.size(), PROT_READ | PROT_EXEC), 0);
  as_function(pages)(nullptr, &state, nullptr);
  munmap(pages, code.size());
}

void compare(const trial& each) {
  SCOPED_TRACE(each.name);
  test_state simulated = each.state;
  ASSERT_EQ(simulate(each.code, isa::best, nullptr, &simulated).fault, "");
  test_state native = each.state;
  run_natively(each.code, native);
  EXPECT_EQ(simulated.general, native.general);
  EXPECT_EQ(simulated.flags, native.flags) << "carry, zero, sign, overflow";
  EXPECT_EQ(simulated.memory, native.memory);
  for (std::size_t i = 0; i < native.vectors.size(); ++i) {
    EXPECT_EQ(simulated.vectors[i], native.vectors[i]) << "vector register " << i;
  }
}

// Set only by `./dev test --emulated`: how many trials of each AVX-512 form Bochs has time for.
const char* trials_on_bochs() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set no variable while threads run
  return std::getenv("TILEPACK_TEST_BOCHS_TRIALS");
}

void compare_all(feature level) {
  const char* few = trials_on_bochs();
  const int trials = few != nullptr && level == feature::avx512 ? std::stoi(few) : 64;
  int count = 0;
  for_each_trial(level, trials, [&](const trial& each) {
    if (few != nullptr && bochs_gets_wrong(each)) return true;
    compare(each);
    ++count;
    return !testing::Test::HasFailure();
  });
  EXPECT_GT(count, 0);
}

// cpu::host() is the simulated one here. Xbyak, too, asks whether the OS saves the registers.
bool host_has(const Xbyak::util::Cpu::Type& wanted) { return Xbyak::util::Cpu().has(wanted); }

bool host_has_avx512() {
  using cpu = Xbyak::util::Cpu;
  return host_has(cpu::tAVX512F) && host_has(cpu::tAVX512BW) && host_has(cpu::tAVX512VL) &&
         host_has(cpu::tAVX512DQ);
}

TEST(SimulatorMatchesHardware, GeneralAndAvx2) {
  if (!host_has(Xbyak::util::Cpu::tAVX2)) GTEST_SKIP() << "this CPU lacks AVX2";
  compare_all(feature::avx2);
}

TEST(SimulatorMatchesHardware, Bmi2) {
  if (!host_has(Xbyak::util::Cpu::tAVX2) || !host_has(Xbyak::util::Cpu::tBMI2)) {
    GTEST_SKIP() << "this CPU lacks AVX2 or BMI2";
  }
  compare_all(feature::bmi2);
}

TEST(SimulatorMatchesHardware, Fma) {
  if (!host_has(Xbyak::util::Cpu::tAVX2) || !host_has(Xbyak::util::Cpu::tFMA)) {
    GTEST_SKIP() << "this CPU lacks AVX2 or FMA";
  }
  compare_all(feature::fma);
}

TEST(SimulatorMatchesHardware, AvxVnni) {
  if (!host_has(Xbyak::util::Cpu::tAVX2) || !host_has(Xbyak::util::Cpu::tAVX_VNNI)) {
    GTEST_SKIP() << "this CPU lacks AVX-VNNI";
  }
  compare_all(feature::avx_vnni);
}

TEST(SimulatorMatchesHardware, Avx512) {
  if (!host_has_avx512()) GTEST_SKIP() << "this CPU lacks AVX-512 F, BW, VL or DQ";
  compare_all(feature::avx512);
}

TEST(SimulatorMatchesHardware, Avx512Vnni) {
  if (!host_has_avx512() || !host_has(Xbyak::util::Cpu::tAVX512_VNNI)) {
    GTEST_SKIP() << "this CPU lacks AVX-512 VNNI";
  }
  compare_all(feature::avx512_vnni);
}

TEST(SimulatorMatchesHardware, Vbmi) {
  if (!host_has_avx512() || !host_has(Xbyak::util::Cpu::tAVX512_VBMI)) {
    GTEST_SKIP() << "this CPU lacks AVX-512 VBMI";
  }
  compare_all(feature::vbmi);
}

TEST(SimulatorMatchesHardware, Bf16) {
  if (!host_has_avx512() || !host_has(Xbyak::util::Cpu::tAVX512_BF16)) {
    GTEST_SKIP() << "this CPU lacks AVX-512 BF16";
  }
  compare_all(feature::bf16);
}

}  // namespace
}  // namespace tilepack::simulator
