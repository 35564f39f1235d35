// A program of its own, because it replaces operator new.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

#include "tests/support/case_data.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/scaled_case.hpp"

namespace {
std::size_t allocations = 0;
}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes + 1);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace tilepack::test {
namespace {

TEST(Execute, AllocatesNothingInAnyForm) {
  std::vector<std::uint8_t> src(1 << 20);
  std::vector<std::uint8_t> dst(1 << 20);
  const std::size_t before_creating = allocations;
  const transform fixed(plain_desc(500, 300));
  const transform open(plain_desc(at_run_time, 300));
  const std::size_t before_calls = allocations;
  ASSERT_GT(before_calls, before_creating) << "allocations are not being counted";

  fixed.execute(src.data(), dst.data());
  fixed.execute(src.data(), src.size(), dst.data(), dst.size());
  fixed.execute({src.data(), dst.data(), {}, {.n_begin = 7}});
  open.execute({src.data(), dst.data(), {.k = 499}}, src.size(), dst.size());
  EXPECT_EQ(allocations, before_calls);
}

TEST(Execute, AllocatesNothingForAnyStage) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const pack_case call = case_source(seed).any_staged_case(40);
    buffer_contents data = data_for(call, footprints_of(call));
    const transform_args args = args_on(call, data);
    for (const isa level : {isa::reference, isa::best}) {
      const transform packer(call.desc_to_create(), {level});
      const std::size_t before_calls = allocations;
      packer.execute(args);
      packer.execute(args, packer.buffer_bytes(args));
      if (call.needs_only_pointers()) packer.execute(args.src, args.dst);
      ASSERT_EQ(allocations, before_calls) << call << ", seed " << seed;
    }
  }
}

TEST(Execute, AllocatesNothingForALayoutWithScales) {
  const auto counted = [](const std::function<void()>& calls) {
    const std::size_t before_calls = allocations;
    calls();
    EXPECT_EQ(allocations, before_calls);
  };
  const isa level = transform(plain_desc(1, 1)).selected_isa();
  case_source random(1);
  for (int round = 0; round < 20; ++round) {
    for (const scaled_job job : scaled_jobs) {
      ASSERT_EQ(first_fault(any_scaled_case(random, job, 70), level, counted), "");
    }
  }
}

TEST(Execute, OfAMultiplicationAllocatesNothing) {
  const matmul product({at_run_time, 70, 50, data_type::bf16, {data_type::bf16}, data_type::bf16});
  const std::vector<std::uint8_t> input(1 << 16);
  std::vector<std::uint8_t> c(1 << 16);
  std::vector<std::uint8_t> scratch(product.scratch_bytes());
  const std::size_t before_calls = allocations;
  for (const dim m : {1, 40}) {
    const gemm_args args{input.data(), input.data(), c.data(), scratch.data(), {.m = m}};
    product.execute(args);
    product.execute(args, product.sizes(args));
  }
  EXPECT_EQ(allocations, before_calls);
}

}  // namespace
}  // namespace tilepack::test
