// AVX-512 results worked out from Intel's manual, for hosts that cannot run the instructions.
#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;
using elements = std::vector<std::uint64_t>;

// Before the instruction, in elements of `element_bytes`:
//   zmm0 = 190, 191, ...    zmm1 = 0, 1, ...    zmm2 = [rdi] = 100, 101, ...
//   zmm3 = `indices`, then zeros    k1 = `mask`    rax = 0x0807060504030201
struct inputs {
  std::size_t element_bytes;
  std::uint64_t mask = 0;
  elements indices{};
};

// zmm0 after `body`, without its trailing zeros.
elements result_of(const inputs& given, const emitter& body) {
  const std::size_t bytes = given.element_bytes;
  std::array<std::uint8_t, 256> data{};
  for (std::size_t i = 0; i < 64 / bytes; ++i) {
    const std::array<std::uint64_t, 4> values{100 + i, 190 + i, i,
                                              i < given.indices.size() ? given.indices[i] : 0};
    for (std::size_t v = 0; v < 4; ++v) std::memcpy(&data[64 * v + i * bytes], &values[v], bytes);
  }
  const program code = assemble_kernel([&](assembler& a) {
    a.vmovups(zmm2, ptr[rdi]);
    a.vmovups(zmm0, ptr[rdi + 64]);
    a.vmovups(zmm1, ptr[rdi + 128]);
    a.vmovups(zmm3, ptr[rdi + 192]);
    a.mov(rax, given.mask);
    a.kmovq(k1, rax);
    a.mov(rax, 0x0807060504030201);
    body(a);
    a.vmovups(ptr[rsi], zmm0);
  });
  EXPECT_EQ(simulate(code, isa::best, data.data(), data.data()).fault, "");
  elements result(64 / bytes);
  for (std::size_t i = 0; i < result.size(); ++i) std::memcpy(&result[i], &data[i * bytes], bytes);
  while (!result.empty() && result.back() == 0) result.pop_back();
  return result;
}

#define EXPECT_ZMM0(given, instructions, ...) \
  EXPECT_EQ(result_of(given, [](assembler& a) { instructions; }), (elements{__VA_ARGS__}))

inputs bytes(std::uint64_t mask = 0, const elements& indices = {}) { return {1, mask, indices}; }
inputs words(std::uint64_t mask = 0, const elements& indices = {}) { return {2, mask, indices}; }
inputs dwords(std::uint64_t mask = 0, const elements& indices = {}) { return {4, mask, indices}; }
inputs qwords(std::uint64_t mask = 0, const elements& indices = {}) { return {8, mask, indices}; }

TEST(SimulatorAvx512, MasksMergeOrZeroAndTheUpperPartIsCleared) {
  EXPECT_ZMM0(bytes(0b1101), a.vmovdqu8(zmm0 | k1 | T_z, ptr[rdi]), 100, 0, 102, 103);
  EXPECT_ZMM0(words(0xff81), a.vmovdqu16(xmm0 | k1, xmm2), 100, 191, 192, 193, 194, 195, 196, 107);
  EXPECT_ZMM0(dwords(0b0110), a.vmovdqu32(xmm0 | k1, ptr[rdi]), 190, 101, 102, 193);
  EXPECT_ZMM0(dwords(0b0110), a.vmovups(ymm0 | k1 | T_z, ymm2), 0, 101, 102);
  EXPECT_ZMM0(qwords(0x82), a.vmovdqu64(zmm0 | k1, zmm2), 190, 101, 192, 193, 194, 195, 196, 107);
  EXPECT_ZMM0(qwords(0b0101), (a.vmovdqu64(ptr[rdi] | k1, ymm0), a.vmovups(zmm0, ptr[rdi])), 190,
              101, 192, 103, 104, 105, 106, 107);
  EXPECT_ZMM0(qwords(), a.vmovdqu(ymm0, ymm2), 100, 101, 102, 103);
}

TEST(SimulatorAvx512, KmovClearsTheRestOfTheMask) {
  EXPECT_ZMM0(bytes(~0ULL), (a.kmovw(k1, eax), a.vmovdqu8(zmm0 | k1 | T_z, zmm2)), 100, 0, 0, 0, 0,
              0, 0, 0, 0, 109);
  EXPECT_ZMM0(bytes(~0ULL), (a.kmovd(k1, eax), a.vmovdqu8(zmm0 | k1 | T_z, zmm2)), 100, 0, 0, 0, 0,
              0, 0, 0, 0, 109, 0, 0, 0, 0, 0, 0, 116, 117, 0, 0, 0, 0, 0, 0, 0, 0, 126);
}

TEST(SimulatorAvx512, ACompareIntoAMaskClearsTheRestOfIt) {
  const elements nans{0x7fc00000, 0x7f800000, 0xff800001, 0, 0x7fc00000};
  EXPECT_ZMM0(dwords(~0ULL, nans),
              (a.vcmpunordps(k1, zmm1, zmm3), a.kmovq(rax, k1), a.vmovq(xmm0, rax)), 0b10101);
  EXPECT_ZMM0(dwords(0b11110, nans),
              (a.vcmpunordps(k2 | k1, xmm3, ptr[rdi]), a.kmovq(rax, k2), a.vmovq(xmm0, rax)),
              0b100);
}

TEST(SimulatorAvx512, ABlendTakesItsSecondSourceWhereTheMaskIsSet) {
  EXPECT_ZMM0(dwords(0b0101), a.vblendmps(xmm0 | k1, xmm1, xmm2), 100, 1, 102, 3);
  EXPECT_ZMM0(dwords(0b0110), a.vblendmps(xmm0 | k1, xmm1, xmm0), 0, 191, 192, 3);
  EXPECT_ZMM0(dwords(0b0101), a.vblendmps(zmm0 | k1 | T_z, zmm1, ptr[rdi]), 100, 0, 102);
  EXPECT_ZMM0(dwords(), a.vblendmps(xmm0, xmm1, xmm2), 100, 101, 102, 103);
}

TEST(SimulatorAvx512, ByteShiftsStayInTheirLanes) {
  EXPECT_ZMM0(qwords(), a.vpalignr(zmm0, zmm1, zmm2, 8), 101, 0, 103, 2, 105, 4, 107, 6);
  EXPECT_ZMM0(qwords(), a.vpalignr(zmm0, zmm1, ptr[rdi], 24), 1, 0, 3, 0, 5, 0, 7);
  EXPECT_ZMM0(qwords(), a.vpsrldq(zmm0, zmm2, 8), 101, 0, 103, 0, 105, 0, 107);
  EXPECT_ZMM0(qwords(),
              (a.vmovups(zmm17, zmm0), a.vmovhps(ptr[rdi], xmm17), a.vmovups(xmm0, ptr[rdi])), 191,
              101);
}

TEST(SimulatorAvx512, VzeroupperSparesTheHighSixteenRegisters) {
  EXPECT_ZMM0(qwords(), a.vzeroupper(), 190, 191);
  EXPECT_ZMM0(qwords(), (a.vmovups(zmm16, zmm2), a.vzeroupper(), a.vmovups(zmm0, zmm16)), 100, 101,
              102, 103, 104, 105, 106, 107);
}

TEST(SimulatorAvx512, InsertsAndExtracts) {
  EXPECT_ZMM0(qwords(), a.vinserti32x4(zmm0, zmm1, xmm2, 6), 0, 1, 2, 3, 100, 101, 6, 7);
  EXPECT_ZMM0(dwords(0x5a), a.vinserti32x4(ymm0 | k1, ymm1, ptr[rdi], 3), 190, 1, 192, 3, 100, 195,
              102, 197);
  EXPECT_ZMM0(qwords(0x7e), a.vinserti64x4(zmm0 | k1, zmm1, ymm2, 1), 190, 1, 2, 3, 100, 101, 102,
              197);
  EXPECT_ZMM0(dwords(0xfb), a.vextracti32x4(xmm0 | k1, zmm1, 7), 12, 13, 192, 15);
  EXPECT_ZMM0(dwords(), a.vextracti32x4(xmm0, ymm1, 3), 4, 5, 6, 7);
}

TEST(SimulatorAvx512, Broadcasts) {
  EXPECT_ZMM0(qwords(), a.vbroadcasti32x4(zmm0, ptr[rdi]), 100, 101, 100, 101, 100, 101, 100, 101);
  EXPECT_ZMM0(dwords(0x61), a.vbroadcasti32x4(ymm0 | k1 | T_z, ptr[rdi]), 100, 0, 0, 0, 0, 101,
              102);
  EXPECT_ZMM0(bytes(0b110), a.vpbroadcastb(zmm0 | k1 | T_z, al), 0, 1, 1);
  EXPECT_ZMM0(words(0b101), a.vpbroadcastw(zmm0 | k1 | T_z, ax), 0x0201, 0, 0x0201);
  EXPECT_ZMM0(dwords(0b1010), a.vpbroadcastd(xmm0 | k1, ptr[rdi + 8]), 190, 102, 192, 102);
  EXPECT_ZMM0(qwords(0xf0), a.vpbroadcastq(zmm0 | k1, xmm2), 190, 191, 192, 193, 100, 100, 100,
              100);
  EXPECT_ZMM0(dwords(0b1110), a.vpxord(zmm0 | k1 | T_z, zmm1, ptr_b[rdi + 4]), 0, 100, 103, 102);
  EXPECT_ZMM0(qwords(), a.vpunpckhqdq(zmm0, zmm1, ptr_b[rdi]), 1, 100, 3, 100, 5, 100, 7, 100);
}

TEST(SimulatorAvx512, UnpacksStayInTheirLanes) {
  EXPECT_ZMM0(bytes(0x3000e), a.vpunpcklbw(zmm0 | k1 | T_z, zmm1, zmm2), 0, 100, 1, 101, 0, 0, 0, 0,
              0, 0, 0, 0, 0, 0, 0, 0, 16, 116);
  EXPECT_ZMM0(bytes(0b1101), a.vpunpckhbw(zmm0 | k1 | T_z, zmm1, zmm2), 8, 0, 9, 109);
  EXPECT_ZMM0(words(), a.vpunpcklwd(zmm0, zmm1, zmm2), 0, 100, 1, 101, 2, 102, 3, 103, 8, 108, 9,
              109, 10, 110, 11, 111, 16, 116, 17, 117, 18, 118, 19, 119, 24, 124, 25, 125, 26, 126,
              27, 127);
  EXPECT_ZMM0(words(0b1101), a.vpunpckhwd(zmm0 | k1 | T_z, zmm1, zmm2), 4, 0, 5, 105);
  EXPECT_ZMM0(dwords(0b1110), a.vpunpckldq(xmm0 | k1, xmm1, xmm2), 190, 100, 1, 101);
  EXPECT_ZMM0(dwords(), a.vpunpckhdq(zmm0, zmm1, zmm2), 2, 102, 3, 103, 6, 106, 7, 107, 10, 110, 11,
              111, 14, 114, 15, 115);
  EXPECT_ZMM0(qwords(0xfe), a.vpunpcklqdq(zmm0 | k1, zmm1, zmm2), 190, 100, 2, 102, 4, 104, 6, 106);
}

TEST(SimulatorAvx512, Shuffles) {
  EXPECT_ZMM0(dwords(), a.vshufps(zmm0, zmm1, zmm2, 0b00'01'10'11), 3, 2, 101, 100, 7, 6, 105, 104,
              11, 10, 109, 108, 15, 14, 113, 112);
  EXPECT_ZMM0(qwords(), a.vshufpd(zmm0, zmm1, zmm2, 0b11'10'00'01), 1, 100, 2, 102, 4, 105, 7, 107);
  EXPECT_ZMM0(bytes(0x10007, {15, 0x80, 0x12}), a.vpshufb(zmm0 | k1 | T_z, zmm2, zmm3), 115, 0, 102,
              0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 116);
  EXPECT_ZMM0(qwords(), a.vshufi32x4(zmm0, zmm1, zmm2, 0b10'00'01'11), 6, 7, 2, 3, 100, 101, 104,
              105);
  EXPECT_ZMM0(dwords(0x7f), a.vshufi32x4(ymm0 | k1, ymm1, ymm2, 0b1111'1101), 4, 5, 6, 7, 100, 101,
              102, 197);
  EXPECT_ZMM0(qwords(), a.vshufi32x4(ymm0, ymm1, ymm2, 0b10), 0, 1, 102, 103);
  EXPECT_ZMM0(qwords(), a.vpermq(zmm0, zmm2, 0b01'00'10'11), 103, 102, 100, 101, 107, 106, 104,
              105);
}

TEST(SimulatorAvx512, PermutesIgnoreSpareIndexBits) {
  const elements indices{63, 37, 18, 201};
  EXPECT_ZMM0(bytes(15, indices), a.vpermb(zmm0 | k1 | T_z, zmm3, zmm2), 163, 137, 118, 109);
  EXPECT_ZMM0(bytes(15, indices), a.vpermb(ymm0 | k1 | T_z, ymm3, ymm2), 131, 105, 118, 109);
  EXPECT_ZMM0(bytes(15, indices), a.vpermb(xmm0 | k1 | T_z, xmm3, xmm2), 115, 105, 102, 109);
  EXPECT_ZMM0(words(15, indices), a.vpermw(zmm0 | k1 | T_z, zmm3, zmm2), 131, 105, 118, 109);
  EXPECT_ZMM0(words(15, indices), a.vpermw(ymm0 | k1 | T_z, ymm3, ymm2), 115, 105, 102, 109);
  EXPECT_ZMM0(words(15, indices), a.vpermw(xmm0 | k1 | T_z, xmm3, xmm2), 107, 105, 102, 101);
  EXPECT_ZMM0(dwords(15, indices), a.vpermd(zmm0 | k1 | T_z, zmm3, zmm2), 115, 105, 102, 109);
}

TEST(SimulatorAvx512, TwoTablePermutesTakeTheDestinationFirst) {
  const elements indices{63, 37, 18, 201};
  EXPECT_ZMM0(words(15, indices), a.vpermt2w(zmm0 | k1 | T_z, zmm3, zmm2), 131, 105, 208, 199);
  EXPECT_ZMM0(words(15, indices), a.vpermt2w(ymm0 | k1 | T_z, ymm3, ymm2), 115, 195, 102, 199);
  EXPECT_ZMM0(words(15, indices), a.vpermt2w(xmm0 | k1 | T_z, xmm3, xmm2), 107, 195, 192, 101);
  EXPECT_ZMM0(dwords(15, indices), a.vpermt2d(zmm0 | k1 | T_z, zmm3, zmm2), 115, 195, 102, 199);
  EXPECT_ZMM0(dwords(15, indices), a.vpermt2d(ymm0 | k1 | T_z, ymm3, ymm2), 107, 195, 192, 101);
  EXPECT_ZMM0(dwords(7, indices), a.vpermt2d(xmm0 | k1, xmm3, xmm2), 103, 101, 192, 193);
  EXPECT_ZMM0(qwords(15, indices), a.vpermt2q(zmm0 | k1 | T_z, zmm3, zmm2), 107, 195, 192, 101);
  EXPECT_ZMM0(qwords(0, indices), a.vpermt2q(ymm0, ymm3, ymm2), 103, 101, 192, 191);
  EXPECT_ZMM0(qwords(0, indices), a.vpermt2q(xmm0, xmm3, xmm2), 101, 191);
}

TEST(SimulatorAvx512, PermutesReachEveryElement) {
  const auto falling = [](std::uint64_t first, std::size_t count) {
    elements values(count);
    for (std::uint64_t& value : values) value = first--;
    return values;
  };
  const auto expect_reversal = [&](std::size_t bytes, std::size_t tables, const emitter& body) {
    const std::size_t count = 64 / bytes;
    EXPECT_EQ(result_of({bytes, 0, falling(tables * count - 1, count)}, body),
              falling(99 + count, count));
  };
  expect_reversal(1, 1, [](assembler& a) { a.vpermb(zmm0, zmm3, zmm2); });
  expect_reversal(2, 1, [](assembler& a) { a.vpermw(zmm0, zmm3, zmm2); });
  expect_reversal(4, 1, [](assembler& a) { a.vpermd(zmm0, zmm3, zmm2); });
  expect_reversal(1, 2, [](assembler& a) { a.vpermt2b(zmm0, zmm3, zmm2); });
  expect_reversal(2, 2, [](assembler& a) { a.vpermt2w(zmm0, zmm3, zmm2); });
  expect_reversal(4, 2, [](assembler& a) { a.vpermt2d(zmm0, zmm3, zmm2); });
  expect_reversal(8, 2, [](assembler& a) { a.vpermt2q(zmm0, zmm3, zmm2); });
}

TEST(SimulatorAvx512, WideningCrossesLanes) {
  EXPECT_ZMM0(dwords(), a.vpmovzxbd(zmm0, xmm0), 190, 0, 0, 0, 191, 0, 0, 0, 192, 0, 0, 0, 193);
  EXPECT_ZMM0(dwords(), a.vpmovsxbd(zmm0, xmm0), 0xffffffbe, 0, 0, 0, 0xffffffbf, 0, 0, 0,
              0xffffffc0, 0, 0, 0, 0xffffffc1);
  EXPECT_ZMM0(dwords(0x7ffb), a.vpmovzxwd(zmm0 | k1, ptr[rdi]), 100, 0, 192, 0, 102, 0, 103, 0, 104,
              0, 105, 0, 106, 0, 107, 205);
  EXPECT_ZMM0(words(0x40401), a.vpmovsxbw(zmm0 | k1 | T_z, ymm0), 0xffbe, 0, 0, 0, 0, 0, 0, 0, 0, 0,
              0xffc3, 0, 0, 0, 0, 0, 0, 0, 0xffc7);
  EXPECT_ZMM0(words(0x40401), a.vpmovzxbw(zmm0 | k1 | T_z, ymm0), 190, 0, 0, 0, 0, 0, 0, 0, 0, 0,
              195, 0, 0, 0, 0, 0, 0, 0, 199);
}

}  // namespace
}  // namespace tilepack::simulator
