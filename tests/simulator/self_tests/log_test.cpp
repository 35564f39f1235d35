#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <string>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

// Such as "r0+4 w8+2": the reads, then the writes, as offset from `origin` + bytes.
std::string describe(const observation& seen, const void* origin) {
  std::string text = seen.fault;
  const auto append = [&](char kind, const std::vector<access>& accesses) {
    for (const access& each : accesses) {
      if (!text.empty()) text += ' ';
      text += kind + std::to_string(each.address - reinterpret_cast<std::uintptr_t>(origin));
      text += '+' + std::to_string(each.bytes);
    }
  };
  append('r', seen.reads);
  append('w', seen.writes);
  return text;
}

// All three arguments point at one buffer.
std::string log_of(const emitter& body) {
  alignas(64) std::array<std::uint8_t, 8256> data{};
  void* all = data.data();
  return describe(simulate(assemble_kernel(body), isa::best, all, all, all), all);
}

std::string log_with_k1(std::uint64_t mask, const emitter& body) {
  return log_of([&](assembler& a) {
    a.mov(rax, mask);
    a.kmovq(k1, rax);
    body(a);
  });
}

TEST(SimulatorLog, GeneralAccessesHaveTheirOwnSize) {
  EXPECT_EQ(log_of([](assembler& a) { a.movzx(eax, byte[rdi + 3]); }), "r3+1");
  EXPECT_EQ(log_of([](assembler& a) { a.mov(word[rsi + 5], 7); }), "w5+2");
  EXPECT_EQ(log_of([](assembler& a) { a.add(dword[rsi + 1], 7); }), "r1+4 w1+4");
  EXPECT_EQ(log_of([](assembler& a) { a.mov(eax, 3), a.cmp(rax, ptr[rdi + rax * 8 - 1]); }),
            "r23+8");
  EXPECT_EQ(log_of([](assembler& a) { a.cmp(eax, eax), a.cmovne(eax, ptr[rdi]); }), "r0+4");
}

TEST(SimulatorLog, VectorAccessesHaveTheirOwnSize) {
  EXPECT_EQ(log_of([](assembler& a) { a.vmovdqu(ymm0, ptr[rdi + 1]); }), "r1+32");
  EXPECT_EQ(log_of([](assembler& a) { a.vmovdqu8(ptr[rsi + 128], zmm0); }), "w128+64");
  EXPECT_EQ(log_of([](assembler& a) { a.vmovd(xmm0, ptr[rdi]), a.vmovq(ptr[rsi], xmm0); }),
            "r0+4 w0+8");
  EXPECT_EQ(log_of([](assembler& a) { a.vpinsrw(xmm17, xmm0, ptr[rdi + 6], 3); }), "r6+2");
  EXPECT_EQ(log_of([](assembler& a) { a.vpextrb(ptr[rsi + 9], xmm0, 3); }), "w9+1");
  EXPECT_EQ(log_of([](assembler& a) { a.vextracti32x4(ptr[rsi + 16], zmm0, 3); }), "w16+16");
  EXPECT_EQ(log_of([](assembler& a) { a.vinserti64x4(zmm0, zmm0, ptr[rdi + 32], 1); }), "r32+32");
  EXPECT_EQ(log_of([](assembler& a) { a.vpunpcklbw(xmm0, xmm0, ptr[rdi]); }), "r0+16");
  EXPECT_EQ(log_of([](assembler& a) { a.vmovhps(ptr[rsi + 3], xmm20); }), "w3+8");
  EXPECT_EQ(log_of([](assembler& a) { a.vcvtph2ps(xmm0, ptr[rdi]); }), "r0+8");
  EXPECT_EQ(log_of([](assembler& a) { a.vpmovzxbd(ymm0, ptr[rdi]); }), "r0+8");
  EXPECT_EQ(log_of([](assembler& a) { a.vpbroadcastw(zmm0, ptr[rdi + 2]); }), "r2+2");
  EXPECT_EQ(log_of([](assembler& a) { a.vpxord(zmm0, zmm0, ptr_b[rdi + 4]); }), "r4+4");
}

TEST(SimulatorLog, MaskedAccessesGiveTheirRunsOfEnabledElements) {
  const emitter store_bytes = [](assembler& a) { a.vmovdqu8(ptr[rsi] | k1, zmm0); };
  EXPECT_EQ(log_with_k1(0x8000000000000076, store_bytes), "w1+2 w4+3 w63+1");
  EXPECT_EQ(log_with_k1(~std::uint64_t{0}, store_bytes), "w0+64");
  EXPECT_EQ(log_with_k1(0, store_bytes), "");
  EXPECT_EQ(log_with_k1(0xff0d, [](assembler& a) { a.vmovdqu16(xmm0 | k1, ptr[rdi]); }),
            "r0+2 r4+4");
  EXPECT_EQ(log_with_k1(0x8006, [](assembler& a) { a.vpmovzxbd(zmm0 | k1, ptr[rdi]); }),
            "r1+2 r15+1");
  EXPECT_EQ(log_with_k1(0x8010, [](assembler& a) { a.vbroadcasti32x4(zmm0 | k1, ptr[rdi]); }),
            "r0+4 r12+4");
  EXPECT_EQ(log_with_k1(0x80, [](assembler& a) { a.vpbroadcastq(zmm0 | k1, ptr[rdi]); }), "r0+8");
}

TEST(SimulatorLog, APermuteReadsItsWholeOperandWhateverTheMask) {
  EXPECT_EQ(log_with_k1(1, [](assembler& a) { a.vpermw(zmm0 | k1, zmm1, ptr[rdi]); }), "r0+64");
}

TEST(SimulatorLog, LeavesOutTheStackTablesAndPrefetches) {
  EXPECT_EQ(log_of([](assembler& a) {
              Xbyak::Label here;
              a.L(here);
              a.mov(eax, ptr[rip + here]);
              a.push(rax);
              a.mov(rcx, rsp);
              a.mov(rax, ptr[rcx]);
              a.pop(rax);
              a.prefetcht0(ptr[rdi]);
              a.prefetchw(ptr[rax]);
            }),
            "");
}

TEST(SimulatorLog, LeavesOutOnlyReadsThroughTheArgumentPointer) {
  EXPECT_EQ(log_of([](assembler& a) { a.mov(rax, ptr[rdx + 8184]); }), "");
  EXPECT_EQ(log_of([](assembler& a) { a.push(rdx), a.pop(rax), a.cmp(dword[rax + 8], 0); }), "");
  EXPECT_EQ(log_of([](assembler& a) { a.mov(rax, ptr[rdx + 8185]); }), "r8185+8");
  EXPECT_EQ(log_of([](assembler& a) { a.mov(ptr[rdx + 8], rax); }), "w8+8");
  // The same address as rdx + 8.
  EXPECT_EQ(log_of([](assembler& a) { a.mov(rax, ptr[rdi + 8]); }), "r8+8");
}

TEST(SimulatorLog, CountsAcrossCalls) {
  const auto code = jit::make_executable(assemble_kernel([](assembler& a) {
    a.mov(eax, 3);
    a.kmovw(k1, eax);
    a.L("again");
    a.vmovdqu32(zmm0 | k1, ptr[rdi]);
    a.dec(eax);
    a.jnz("again");
    a.vmovntdq(ptr[rsi], zmm0);
    a.sfence();
  }));
  alignas(64) std::array<std::uint8_t, 64> data{};
  const observation seen = observe(isa::avx512, [&] {
    for (int i = 0; i < 2; ++i) as_function(code.get())(data.data(), data.data(), nullptr);
  });
  EXPECT_EQ(seen.fault, "");
  EXPECT_EQ(seen.kernel_calls, 2);
  EXPECT_EQ(seen.instructions, 2 * 16);
  EXPECT_EQ(seen.masked_accesses, 2 * 3);
  EXPECT_EQ(seen.streaming_stores, 2);
}

TEST(SimulatorMemoryDeathTest, OnlyEnabledElementsMeetAGuardPage) {
  constexpr std::size_t page_bytes = 4096;
  void* pages = mmap(nullptr, 2 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_EQ(mprotect(pages, page_bytes, PROT_READ | PROT_WRITE), 0);
  void* last_three = static_cast<std::uint8_t*>(pages) + page_bytes - 3;
  const auto copy = [&](std::uint32_t mask) {
    const program code = assemble_kernel([&](assembler& a) {
      a.mov(eax, mask);
      a.kmovd(k1, eax);
      a.vmovdqu8(zmm0 | k1, ptr[rdi]);
      a.vmovdqu8(ptr[rsi] | k1, zmm0);
    });
    return describe(simulate(code, isa::best, last_three, last_three), last_three);
  };
  EXPECT_EQ(copy(0b111), "r0+3 w0+3");
  EXPECT_DEATH(copy(0b1111), "");
  munmap(pages, 2 * page_bytes);
}

}  // namespace
}  // namespace tilepack::simulator
