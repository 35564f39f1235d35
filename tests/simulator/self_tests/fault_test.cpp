#include <gtest/gtest.h>

#include <array>
#include <string>

#include "tests/simulator/self_tests/program.hpp"
#include "tests/simulator/self_tests/says.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

// Both pointers are 64-byte aligned.
std::string fault_of(const program& code, isa allowed = isa::best) {
  alignas(64) std::array<std::uint8_t, 256> data{};
  return simulate(code, allowed, data.data(), data.data()).fault;
}

std::string fault_of(const emitter& body, isa allowed = isa::best) {
  return fault_of(assemble_kernel(body), allowed);
}

TEST(SimulatorFault, NamesTheInstructionAndItsOffset) {
  EXPECT_EQ(fault_of([](assembler& a) { a.nop(3), a.adc(rax, rcx); }),
            "unknown instruction: `adc rax, rcx` at offset 7");
}

TEST(SimulatorFault, UnknownInstructionsAndForms) {
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.popcnt(rax, rcx); }), "unknown instruction set"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.db(0x06); }), "not a valid instruction"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.imul(rcx); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.mov(ah, 1); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.mov(eax, ptr[edi]); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vmovhps(xmm0, ptr[rdi]); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vcvtps2ph(xmm0, ymm1, 4); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vcvtps2ph(ptr[rsi], ymm1, 0); }), "unknown form"));
  EXPECT_TRUE(
      says(fault_of([](assembler& a) { a.vrndscaleps(zmm0, zmm1, 0x10); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vpermq(zmm0, zmm1, zmm2); }), "unknown form"));
  EXPECT_TRUE(
      says(fault_of([](assembler& a) { a.vaddps(zmm0, zmm1, zmm2 | T_rz_sae); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vcmpltps(ymm0, ymm1, ymm2); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vpcmpeqd(k1, zmm1, zmm2); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vroundps(ymm0, ymm1, 1); }), "unknown form"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vpslld(ymm0, ymm1, xmm2); }), "unknown form"));
}

TEST(SimulatorFault, EncodingsThatTheHardwareRefuses) {
  // vmovdqu32 [rsi]{k1}{z}, zmm0, and vmovdqu32 zmm0{z}, zmm1 without a mask.
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.db(0x067fc97ef162, 6); }), "not a valid"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.db(0xc16fc87ef162, 6); }), "not a valid"));
}

TEST(SimulatorFault, InstructionsAboveTheAllowedLevel) {
  const auto expect_boundary = [](isa refused, isa accepted, const emitter& body) {
    EXPECT_TRUE(says(fault_of(body, refused), "outside the allowed set"));
    EXPECT_EQ(fault_of(body, accepted), "");
  };
  expect_boundary(isa::reference, isa::avx2, [](assembler& a) { a.vpxor(ymm0, ymm0, ymm0); });
  expect_boundary(isa::avx2_vnni, isa::avx512, [](assembler& a) { a.vpxord(xmm0, xmm0, xmm0); });
  expect_boundary(isa::avx2, isa::avx512, [](assembler& a) { a.vpshufb(ymm16, ymm0, ymm0); });
  expect_boundary(isa::avx2, isa::avx512, [](assembler& a) { a.vmovd(xmm16, eax); });
  expect_boundary(isa::avx2, isa::avx512, [](assembler& a) { a.bzhi(rax, rax, rcx); });
  expect_boundary(isa::avx2, isa::avx512, [](assembler& a) { a.kmovw(k1, eax); });
  expect_boundary(isa::avx512_vnni, isa::avx512_bf16,
                  [](assembler& a) { a.vpermb(zmm0, zmm1, zmm2); });
  expect_boundary(isa::reference, isa::avx2, [](assembler& a) { a.vfmadd231ps(ymm0, ymm1, ymm2); });
  expect_boundary(isa::reference, isa::avx2, [](assembler& a) { a.vcvtph2ps(ymm0, xmm1); });
  expect_boundary(isa::avx512, isa::avx512_vnni,
                  [](assembler& a) { a.vpdpbusd(ymm0, ymm1, ymm2); });
  expect_boundary(isa::avx512_vnni, isa::avx512_bf16,
                  [](assembler& a) { a.vdpbf16ps(zmm0, zmm1, zmm2); });
  expect_boundary(isa::avx2, isa::avx2_vnni,
                  [](assembler& a) { a.vpdpbusd(ymm0, ymm1, ymm2, Xbyak::VexEncoding); });
}

TEST(SimulatorFault, InstructionsThatTheCpuLacks) {
  const missing_features cooper_lake(cpu::feature::avx512vbmi);
  EXPECT_EQ(fault_of([](assembler& a) { a.vdpbf16ps(zmm0, zmm1, zmm2); }, isa::best), "");
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vpermb(zmm0, zmm1, zmm2); }, isa::best),
                   "outside the allowed set"));
}

TEST(SimulatorFault, LegacySse) {
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.movdqu(xmm0, ptr[rdi]); }), "legacy SSE"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.movd(eax, xmm0); }), "legacy SSE"));
}

TEST(SimulatorFault, MaskedAccessesThatMayTouchMaskedOffElements) {
  const std::string words = "may fault on masked-off";
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vmaskmovps(ymm0, ymm1, ptr[rdi]); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vpmaskmovd(ptr[rsi], ymm1, ymm0); }), words));
  // vextracti32x4 [rsi]{k1}, zmm0, 1, which not every Xbyak will emit.
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.db(0x010639497df362, 7); }), words));
}

TEST(SimulatorFault, MisalignedMoves) {
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vmovntdq(ptr[rsi + 32], zmm0); }), "misaligned"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vmovdqa(ptr[rsi + 16], ymm0); }), "misaligned"));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.vmovdqa(xmm0, ptr[rdi + 8]); }), "misaligned"));
  EXPECT_EQ(fault_of([](assembler& a) { a.vmovdqa(xmm0, ptr[rdi + 16]); }), "");
}

TEST(SimulatorFault, AStreamingStoreAfterTheLastFence) {
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.sfence(), a.vmovntdq(ptr[rsi], ymm0); }),
                   "without sfence"));
  EXPECT_EQ(fault_of([](assembler& a) { a.vmovntdq(ptr[rsi], ymm0), a.sfence(); }), "");
}

TEST(SimulatorFault, ChangedCalleeSavedRegisters) {
  for (const Xbyak::Reg64& saved : {rbx, rbp, r12, r13, r14, r15}) {
    EXPECT_TRUE(says(fault_of([&](assembler& a) { a.inc(saved); }),
                     std::string("callee-saved ") + saved.toString()));
    EXPECT_EQ(fault_of([&](assembler& a) { a.push(saved), a.inc(saved), a.pop(saved); }), "");
  }
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.push(rax); }), "rsp has changed"));
}

TEST(SimulatorFault, AccessesOutsideTheStackFrame) {
  const std::string words = "outside the kernel's stack frame";
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.mov(ptr[rsp], rax); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.mov(ptr[rsp - 129], al); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.sub(rsp, 1 << 20), a.push(rax); }), words));
  EXPECT_EQ(fault_of([](assembler& a) { a.mov(ptr[rsp - 128], rax); }), "");
}

TEST(SimulatorFault, WideRegistersUsedAfterTheLastVzeroupper) {
  const auto fault_after_writing = [](const Xbyak::Xmm& vector) {
    return fault_of(assemble([&](assembler& a) {
      emit_endbr64(a);
      a.vzeroupper();
      a.vmovups(vector, ptr[rdi]);
      a.ret();
    }));
  };
  EXPECT_TRUE(says(fault_after_writing(ymm0), "without vzeroupper"));
  EXPECT_TRUE(says(fault_after_writing(zmm0), "without vzeroupper"));
  EXPECT_EQ(fault_after_writing(xmm0), "");
}

TEST(SimulatorFault, NoEndbr64AtTheEntry) {
  EXPECT_TRUE(says(fault_of(assemble([](assembler& a) { a.nop(4), a.ret(); })), "not endbr64"));
  EXPECT_TRUE(says(fault_of(program{}), "not endbr64"));
}

TEST(SimulatorFault, LeavingTheCode) {
  const std::string words = "outside the code";
  // jmp short, forwards and backwards.
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.dw(0x40eb); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.dw(0xc0eb); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.jmp(rdi); }), words));
  EXPECT_TRUE(says(fault_of(assemble(emit_endbr64)), words));
}

TEST(SimulatorFault, ConditionsOnFlagsWithoutAValue) {
  const std::string words = "undefined or not modelled";
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.jz("next"), a.L("next"); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.cmp(eax, 1), a.cmovp(eax, ecx); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.imul(eax, ecx), a.cmovz(eax, ecx); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.shl(eax, 2), a.cmovl(eax, ecx); }), words));
  EXPECT_TRUE(says(fault_of([](assembler& a) { a.dec(eax), a.cmova(eax, ecx); }), words));
}

TEST(SimulatorFault, AccessesAroundTheKernelsOwnBytes) {
  const auto with_table = [](const std::function<void(assembler&, Xbyak::Label&)>& body) {
    return fault_of(assemble([&](assembler& a) {
      Xbyak::Label table;
      emit_endbr64(a);
      a.lea(rax, ptr[rip + table]);
      body(a, table);
      a.ret();
      a.L(table);
      a.dq(0);
    }));
  };
  EXPECT_EQ(with_table([](assembler& a, auto& table) { a.vmovq(xmm0, ptr[rip + table]); }), "");
  EXPECT_TRUE(says(with_table([](assembler& a, auto& table) { a.vmovdqu(xmm0, ptr[rip + table]); }),
                   "past the kernel's own bytes"));
  EXPECT_TRUE(says(with_table([](assembler& a, auto&) { a.mov(cl, ptr[rax + 8]); }),
                   "past the kernel's own bytes"));
  EXPECT_TRUE(says(with_table([](assembler& a, auto&) { a.mov(ptr[rax], cl); }),
                   "write to the kernel's own bytes"));
}

TEST(SimulatorFault, AnAddressFromAnUnsetRegister) {
  for (const Xbyak::Reg64& unset : {rax, rbx, rbp, r10, r11, r12, r13, r14, r15}) {
    EXPECT_TRUE(says(fault_of([&](assembler& a) { a.mov(ecx, ptr[unset]); }), "not canonical"));
  }
}

TEST(SimulatorFault, StopsTheKernelAndOutlivesLaterCalls) {
  const auto bad = jit::make_executable(
      assemble_kernel([](assembler& a) { a.adc(eax, eax), a.add(dword[rsi], 10); }));
  const auto good = jit::make_executable(assemble_kernel([](assembler& a) { a.inc(dword[rsi]); }));
  std::uint32_t count = 0;
  const observation seen = observe(isa::avx2, [&] {
    as_function(bad.get())(nullptr, &count, nullptr);
    as_function(good.get())(nullptr, &count, nullptr);
  });
  EXPECT_TRUE(says(seen.fault, "adc"));
  EXPECT_EQ(count, 1U);
}

TEST(SimulatorFaultDeathTest, AbortsWhenNobodyObserves) {
  const auto code = jit::make_executable(assemble_kernel([](assembler& a) { a.push(rax); }));
  EXPECT_DEATH(as_function(code.get())(nullptr, nullptr, nullptr), "rsp has changed");
}

}  // namespace
}  // namespace tilepack::simulator
