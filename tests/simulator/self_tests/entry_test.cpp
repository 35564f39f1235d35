// Thunks, and the state that a kernel starts in.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <thread>

#include "tests/simulator/self_tests/program.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

TEST(SimulatorEntry, PassesSixArguments) {
  const auto code = jit::make_executable(assemble_kernel([](assembler& a) {
    a.mov(rdx, ptr[rdx]);
    for (const Xbyak::Reg64& argument : {rdi, rdx, rcx, r8, r9}) {
      a.mov(ptr[rsi], argument);
      a.add(rsi, 8);
    }
  }));
  using number = std::uint64_t;
  using function = void (*)(number, number*, const number*, number, number, number);
  std::array<number, 5> seen{};
  const number third = 3;
  reinterpret_cast<function>(const_cast<void*>(code.get()))(1, seen.data(), &third, 4, 5, 6);
  EXPECT_EQ(seen, (std::array<number, 5>{1, 3, 4, 5, 6}));
}

TEST(SimulatorEntry, RegistersAndStackHoldJunkOnEveryCall) {
  const program code = assemble_kernel([](assembler& a) {
    a.mov(ptr[rsi], r10);
    a.mov(rax, ptr[rsp - 8]);
    a.mov(ptr[rsi + 8], rax);
    a.vmovq(ptr[rsi + 16], xmm3);
    a.vmovdqu8(ptr[rsi + 24] | k2, xmm3);
    a.xor_(r10d, r10d);
    a.mov(ptr[rsp - 8], r10);
    a.vpxor(xmm3, xmm3, xmm3);
    a.kmovq(k2, r10);
  });
  for (int call = 0; call < 2; ++call) {
    std::array<std::uint64_t, 5> seen{};
    ASSERT_EQ(simulate(code, isa::best, nullptr, seen.data()).fault, "");
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 0U), 0);
  }
}

TEST(SimulatorEntry, EachOfManyThunksRunsItsOwnKernel) {
  std::vector<jit::executable_code> kernels(3000);
  for (std::uint32_t i = 0; i < kernels.size(); ++i) {
    kernels[i] = jit::make_executable(assemble_kernel([&](assembler& a) { a.mov(dword[rsi], i); }));
    if (i % 2 != 0) kernels[i - 1].reset();
  }
  for (std::uint32_t i = 1; i < kernels.size(); i += 2) {
    std::uint32_t seen = 0;
    as_function(kernels[i].get())(nullptr, &seen, nullptr);
    ASSERT_EQ(seen, i);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(kernels[i].get()) % 64, 0U);
  }
}

TEST(SimulatorEntry, ThreadsShareAKernelButNotAnObservation) {
  const auto code = jit::make_executable(assemble_kernel([](assembler& a) {
    a.mov(eax, 10000);
    a.L("again");
    a.inc(dword[rsi]);
    a.dec(eax);
    a.jnz("again");
  }));
  std::array<std::uint32_t, 4> counts{};
  const observation seen = observe(isa::avx2, [&] {
    std::vector<std::jthread> threads;
    threads.reserve(counts.size());
    for (std::uint32_t& count : counts) {
      threads.emplace_back(as_function(code.get()), nullptr, &count, nullptr);
    }
  });
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 10000U), 4);
  EXPECT_EQ(seen.kernel_calls, 0);
}

TEST(SimulatorEntryDeathTest, AFreedKernelAborts) {
  auto code = jit::make_executable(assemble_kernel([](assembler&) {}));
  const kernel_function stale = as_function(code.get());
  code.reset();
  EXPECT_DEATH(stale(nullptr, nullptr, nullptr), "after it was freed");
}

}  // namespace
}  // namespace tilepack::simulator
