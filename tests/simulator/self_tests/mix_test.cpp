#include <gtest/gtest.h>

#include <array>
#include <string>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

// A word for each count, such as "load shuffle ".
std::string kinds_of(const emitter& body) {
  alignas(64) std::array<std::uint8_t, 64> data{};
  const observation seen = simulate(assemble_kernel(body), isa::best, data.data());
  std::string text = seen.fault;
  const auto append = [&](const char* kind, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) text += kind;
  };
  append("load ", seen.mix.loads);
  append("store ", seen.mix.stores);
  append("shuffle ", seen.mix.shuffles);
  append("merge ", seen.mix.merging_loads);
  append("multiply ", seen.mix.multiplies);
  return text;
}

#define EXPECT_KINDS(emit, kinds) EXPECT_EQ(kinds_of([](assembler& a) { emit; }), kinds)

TEST(SimulatorMix, LaneMovesAreShufflesOnlyBetweenRegisters) {
  EXPECT_KINDS(a.vinserti32x4(zmm0, zmm0, xmm1, 2), "shuffle ");
  EXPECT_KINDS(a.vinserti32x4(zmm0, zmm0, ptr[rdi], 2), "load merge ");
  EXPECT_KINDS(a.vextracti32x4(xmm1, zmm0, 2), "shuffle ");
  EXPECT_KINDS(a.vextracti32x4(ptr[rdi], zmm0, 2), "store ");
  EXPECT_KINDS(a.vpbroadcastd(zmm0, xmm1), "shuffle ");
  EXPECT_KINDS(a.vpbroadcastd(zmm0, ptr[rdi]), "load ");
  EXPECT_KINDS(a.vbroadcasti32x4(zmm0 | k1, ptr[rdi]), "load merge ");
  EXPECT_KINDS(a.vmovdqu8(zmm0 | k1 | T_z, ptr[rdi]), "load ");
}

TEST(SimulatorMix, OtherShufflesAreSoFromMemoryToo) {
  EXPECT_KINDS(a.vpermb(zmm0, zmm1, ptr[rdi]), "load shuffle ");
  EXPECT_KINDS(a.vpbroadcastw(zmm0, ptr[rdi]), "load shuffle ");
  EXPECT_KINDS(a.vpmovzxwd(zmm0, ptr[rdi]), "load shuffle ");
  EXPECT_KINDS(a.vpinsrd(xmm0, xmm0, ptr[rdi], 1), "load shuffle ");
}

TEST(SimulatorMix, AddressesAloneAreNotLoads) {
  EXPECT_KINDS(a.lea(rax, ptr[rdi + 1]), "");
  EXPECT_KINDS(a.prefetcht0(ptr[rdi]), "");
  EXPECT_KINDS(a.add(dword[rdi], 1), "load store ");
}

TEST(SimulatorMix, EveryIterationCounts) {
  const auto twice = [](assembler& a) {
    a.mov(eax, 2);
    const Xbyak::Label again = a.L();
    a.vfmadd231ps(ymm0, ymm1, ymm2);
    a.dec(eax);
    a.jnz(again);
  };
  EXPECT_EQ(kinds_of(twice), "multiply multiply ");
}

}  // namespace
}  // namespace tilepack::simulator
