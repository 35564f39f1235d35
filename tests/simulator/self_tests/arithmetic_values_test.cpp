// Results worked out from Intel's manual, at edges that random operands miss and on all of a zmm.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

// Every element of zmm0, zmm1 and zmm2 starts as the value of that number.
void expect_result(const char* text, const std::array<std::uint32_t, 3>& values,
                   std::uint32_t expected, std::size_t count, const emitter& body) {
  SCOPED_TRACE(text);
  const program code = assemble_kernel([&](assembler& a) {
    a.vbroadcastss(zmm0, ptr[rdi]);
    a.vbroadcastss(zmm1, ptr[rdi + 4]);
    a.vbroadcastss(zmm2, ptr[rdi + 8]);
    body(a);
    a.vmovups(ptr[rsi], zmm0);
  });
  std::vector<std::uint32_t> result(16);
  EXPECT_EQ(simulate(code, isa::best, values.data(), result.data()).fault, "");
  std::vector<std::uint32_t> wanted(count, expected);
  wanted.resize(result.size());
  EXPECT_EQ(result, wanted);
}

#define EXPECT_ELEMENTS(count, instruction, expected, ...) \
  expect_result(#instruction, {__VA_ARGS__}, expected, count, [](assembler& a) { a.instruction; })

constexpr std::uint32_t one = 0x3f800000;
constexpr std::uint32_t sign = 0x80000000;
constexpr std::uint32_t signalling_nan = 0x7f800001;

TEST(SimulatorArithmetic, IntegersWrap) {
  EXPECT_ELEMENTS(16, vpaddd(zmm0, zmm1, zmm2), sign, 0, sign - 1, 1);
  EXPECT_ELEMENTS(16, vpmulld(zmm0, zmm1, zmm2), 0x20001, 0, 0x10001, 0x10001);
  EXPECT_ELEMENTS(16, vpabsd(zmm0, zmm1), sign, 0, sign, 0);
  EXPECT_ELEMENTS(16, vpmaddwd(zmm0, zmm1, zmm2), sign, 0, 0x80008000, 0x80008000);
  EXPECT_ELEMENTS(16, vpsraw(zmm0, zmm1, 8), 0xff80007f, 0, 0x80017f01, 0);
  EXPECT_ELEMENTS(16, vpsrad(zmm0, zmm1, 40), ~0U, 0, sign, 0);
  EXPECT_ELEMENTS(16, vpaddb(zmm0, zmm1, zmm2), 0x00800001, 0, 0xff7f80ff, 0x01018002);
  EXPECT_ELEMENTS(16, vpsubw(zmm0, zmm1, zmm2), 0x7fffffff, 0, 0x80000000, 0x00010001);
  EXPECT_ELEMENTS(16, vpmullw(zmm0, zmm1, zmm2), 0x00010200, 0, 0xffff0100, 0xffff0102);
  EXPECT_ELEMENTS(8, vpsignd(ymm0, ymm1, ymm2), 0, 1, 5, 0);
  EXPECT_ELEMENTS(8, vpcmpeqd(ymm0, ymm1, ymm2), ~0U, 0, sign, sign);
}

TEST(SimulatorArithmetic, ExtremesAreSignedOrUnsigned) {
  EXPECT_ELEMENTS(16, vpmaxuw(zmm0, zmm1, zmm2), 0x8000ffff, 0, 0x80000002, 0x0001ffff);
  EXPECT_ELEMENTS(16, vpminuw(zmm0, zmm1, zmm2), 0x00010002, 0, 0x80000002, 0x0001ffff);
  EXPECT_ELEMENTS(16, vpminsw(zmm0, zmm1, zmm2), 0x8000ffff, 0, 0x80000002, 0x0001ffff);
  EXPECT_ELEMENTS(16, vpsubusw(zmm0, zmm1, zmm2), 0x7fff0000, 0, 0x80000002, 0x0001ffff);
  EXPECT_ELEMENTS(16, vpmaxsw(zmm0, zmm1, zmm2), 0x00010002, 0, 0x80000002, 0x0001ffff);
  EXPECT_ELEMENTS(16, vpminud(zmm0, zmm1, zmm2), 1, 0, sign, 1);
  EXPECT_ELEMENTS(16, vpmaxud(zmm0, zmm1, zmm2), sign, 0, sign, 1);
}

TEST(SimulatorArithmetic, AndNotInvertsItsFirstSource) {
  EXPECT_ELEMENTS(16, vandnps(zmm0, zmm1, zmm2), 0b0010, 0, 0b1100, 0b1010);
  EXPECT_ELEMENTS(16, vorps(zmm0, zmm1, zmm2), 0b1110, 0, 0b1100, 0b1010);
}

TEST(SimulatorArithmetic, VnniTakesUnsignedThenSignedBytesAndNeverSaturates) {
  EXPECT_ELEMENTS(16, vpdpbusd(zmm0, zmm1, zmm2), sign + 4 * 255 * 127 - 1, sign - 1, ~0U,
                  0x7f7f7f7f);
  EXPECT_ELEMENTS(8, vpdpbusd(ymm0, ymm1, ymm2, Xbyak::VexEncoding), 1000 - 200 + 6, 1000,
                  0xc8000002, 0xff000003);
}

TEST(SimulatorArithmetic, FmaRoundsOnce) {
  // (1 + 2^-23) * (1 - 2^-23) - 1 = -2^-46
  EXPECT_ELEMENTS(16, vfmadd231ps(zmm0, zmm1, zmm2), 0xa8800000, sign | one, one + 1, one - 2);
}

TEST(SimulatorArithmetic, Bf16PairsAddTheOddProductFirst) {
  // -2^24 + 2^24 * 1 + 0.5 * 1: the half survives only if it comes last.
  EXPECT_ELEMENTS(16, vdpbf16ps(zmm0, zmm1, zmm2), 0x3f000000, 0xcb800000, 0x4b803f00, 0x3f803f80);
  EXPECT_ELEMENTS(16, vdpbf16ps(zmm0, zmm1, zmm2), 0, 0xcb800000, 0x3f004b80, 0x3f803f80);
}

TEST(SimulatorArithmetic, Bf16PairsFlushDenormalFactorsSumsAndResults) {
  EXPECT_ELEMENTS(16, vdpbf16ps(zmm0, zmm1, zmm2), 0, 0, 0x00400040, 0x7f007f00);
  EXPECT_ELEMENTS(16, vdpbf16ps(zmm0, zmm1, zmm2), 0x00800000, 1, 0x00800000, one);
  EXPECT_ELEMENTS(16, vdpbf16ps(zmm0, zmm1, zmm2), 0, 0, 0x0080, 0x3f00);
}

TEST(SimulatorArithmetic, NansAndZerosFollowTheOrderOfOperands) {
  EXPECT_ELEMENTS(16, vaddps(zmm0, zmm1, zmm2), 0x7fc00001, 0, signalling_nan, 0x7fc00002);
  EXPECT_ELEMENTS(16, vmulps(zmm0, zmm1, zmm2), 0x7fc00001, 0, signalling_nan, 0x7fc00002);
  EXPECT_ELEMENTS(16, vsubps(zmm0, zmm1, zmm2), 0x7fc00002, 0, 0x7fc00002, signalling_nan);
  EXPECT_ELEMENTS(16, vsubps(zmm0, zmm1, zmm2), 0x7fc00001, 0, one, signalling_nan);
  EXPECT_ELEMENTS(16, vsubps(zmm0, zmm1, zmm2), sign, 0, sign, 0);
  EXPECT_ELEMENTS(16, vdivps(zmm0, zmm1, zmm2), 0x7fc00001, 0, signalling_nan, 0x7fc00002);
  EXPECT_ELEMENTS(16, vdivps(zmm0, zmm1, zmm2), 0xffc00000, 0, 0, 0);
  EXPECT_ELEMENTS(16, vdivps(zmm0, zmm1, zmm2), 0xff800000, 0, one, sign);
  EXPECT_ELEMENTS(16, vminps(zmm0, zmm1, zmm2), 0, 1, sign, 0);
  EXPECT_ELEMENTS(16, vmaxps(zmm0, zmm1, zmm2), one, 0, signalling_nan, one);
  EXPECT_ELEMENTS(16, vminps(zmm0, zmm1, zmm2), signalling_nan, 0, one, signalling_nan);
  EXPECT_ELEMENTS(16, vmaxps(zmm0, zmm1, zmm2), sign, 0, 0, sign);
}

TEST(SimulatorArithmetic, ConversionsRoundToEvenOrTruncate) {
  EXPECT_ELEMENTS(8, vroundps(ymm0, ymm1, 8), 0x40000000, 0, 0x40200000, 0);
  EXPECT_ELEMENTS(8, vroundps(ymm0, ymm1, 8), sign, 0, 0xbf000000, 0);
  EXPECT_ELEMENTS(16, vcvtdq2ps(zmm0, zmm1), 0x4b800002, 0, (1 << 24) + 3, 0);
  EXPECT_ELEMENTS(16, vcvttps2dq(zmm0, zmm1), ~0U, 0, 0xbfe00000, 0);
  EXPECT_ELEMENTS(16, vcvttps2dq(zmm0, zmm1), sign, 0, 0x4f000000, 0);
  EXPECT_ELEMENTS(16, vcvtps2dq(zmm0, zmm1), ~1U, 0, 0xbfc00000, 0);
  EXPECT_ELEMENTS(16, vcvtps2dq(zmm0, zmm1), 2, 0, 0x40200000, 0);
  EXPECT_ELEMENTS(16, vcvtps2dq(zmm0, zmm1), sign, 0, signalling_nan, 0);
  EXPECT_ELEMENTS(16, vrndscaleps(zmm0, zmm1, 8), 0x40800000, 0, 0x40600000, 0);
  EXPECT_ELEMENTS(16, vrndscaleps(zmm0, zmm1, 0), sign, 0, 0xbf000000, 0);
}

TEST(SimulatorArithmetic, F16KeepsDenormalsAndQuietsNans) {
  EXPECT_ELEMENTS(16, vcvtph2ps(zmm0, ymm1), 0xb3800000, 0, 0x80018001, 0);
  EXPECT_ELEMENTS(16, vcvtph2ps(zmm0, ymm1), 0x7fc02000, 0, 0x7c017c01, 0);
  EXPECT_ELEMENTS(8, vcvtps2ph(ymm0, zmm1, 0), 0x3c003c00, 0, 0x3f801000, 0);
  EXPECT_ELEMENTS(8, vcvtps2ph(ymm0, zmm1, 0), 0x3c023c02, 0, 0x3f803000, 0);
  EXPECT_ELEMENTS(8, vcvtps2ph(ymm0, zmm1, 0), 0x7c007c00, 0, 0x477ff000, 0);
  EXPECT_ELEMENTS(8, vcvtps2ph(ymm0, zmm1, 0), 0x80008000, 0, 0xb3000000, 0);
  EXPECT_ELEMENTS(4, vcvtps2ph(xmm0, ymm1, 0), 0x00010001, 0, 0x33000001, 0);
  EXPECT_ELEMENTS(2, vcvtps2ph(xmm0, xmm1, 0), 0x7e007e00, one, signalling_nan, 0);
}

}  // namespace
}  // namespace tilepack::simulator
