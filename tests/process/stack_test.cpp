// Constructors and calls stay within the stack that docs/guarantees.md states.
#include <gtest/gtest.h>
#include <pthread.h>
#include <tilepack/tilepack.h>

#include <algorithm>
#include <exception>

#include "tests/process/checked_object.hpp"
#include "tests/process/fixture.hpp"
#include "tests/support/scaled_case.hpp"

namespace tilepack::test {
namespace {

constexpr std::size_t constructor_bytes = 40 << 10;
constexpr std::size_t call_bytes = 10 << 10;

// Runs `work` on a painted stack, and sees how much of the paint is gone.
std::size_t stack_used_by(const std::function<void()>& work) {
  constexpr std::uint8_t paint = 0x5A;
  std::vector<std::uint8_t> stack(128 << 10, paint);
  struct errand {
    const std::function<void()>& work;
    const std::uint8_t* top = nullptr;
    std::exception_ptr thrown = nullptr;
  } sent{work};
  const auto run = [](void* given) -> void* {
    errand& own = *static_cast<errand*>(given);
    own.top = static_cast<const std::uint8_t*>(__builtin_frame_address(0));
    try {
      own.work();
    } catch (const std::exception&) {
      own.thrown = std::current_exception();
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run, &sent) != 0) throw std::runtime_error("no thread");
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (sent.thrown) std::rethrow_exception(sent.thrown);
  const auto deepest = std::ranges::find_if(stack, [](std::uint8_t byte) { return byte != paint; });
  return static_cast<std::size_t>(sent.top - &*deepest);
}

class stack_fixture : public each_isa {
 protected:
  void SetUp() override {
    if (has_sanitizer_heap || TILEPACK_OPTIMISED == 0) {
      GTEST_SKIP() << "the figures are for an optimised library without a sanitizer";
    }
    each_isa::SetUp();
  }
  void TearDown() override { RecordProperty("most_bytes", std::to_string(most_bytes_)); }

  void expect_within(std::size_t bytes, const std::function<void()>& work) {
    const std::size_t used = stack_used_by(work);
    most_bytes_ = std::max(most_bytes_, used);
    EXPECT_LE(used, bytes);
  }

  template <class Check>
  static void for_random_jobs(Check check) {
    case_source random(1);
    for (dim i = 0; i < full_or_quick(3000, 150) && !HasFailure(); ++i) {
      const job asked = any_job(random);
      SCOPED_TRACE(
          std::visit([](const auto& call) { return testing::PrintToString(call); }, asked));
      check(asked);
    }
  }

 private:
  std::size_t most_bytes_ = 0;
};

TILEPACK_SUITE_OVER(Stack, stack_fixture,
                    (std::vector{isa::reference, isa::avx2, isa::avx2_vnni, isa::avx512,
                                 isa::avx512_bf16, isa::amx}));

TEST_P(Stack, OfConstructors) {
  for_random_jobs([&](const job& asked) {
    for (const bool verify : {false, true}) {
      if (verify && is_simulated()) continue;  // It would run the interpreter on this stack.
      cache::clear();
      expect_within(constructor_bytes, [&] { checked_object(asked, {GetParam(), verify}); });
    }
    const auto* call = std::get_if<pack_case>(&asked);
    if (call == nullptr || GetParam() == isa::reference) return;
    expect_within(constructor_bytes,
                  [&] { transform::inspect(call->desc_to_create(), GetParam()); });
  });
}

TEST_P(Stack, OfConstructorsInCAndOfTheirRefusals) {
  tilepack_options opts;
  tilepack_options_init(&opts, sizeof opts);
  opts.max_isa = static_cast<int>(GetParam());
  for (const dim k : {33, -5}) {
    cache::clear();
    tilepack_transform_desc packing;
    tilepack_transform_desc_init(&packing, sizeof packing);
    tilepack_matmul_desc product;
    tilepack_matmul_desc_init(&product, sizeof product);
    packing.k = product.k = k;
    packing.n = product.m = product.n = 17;
    expect_within(constructor_bytes, [&] {
      tilepack_transform* packer = nullptr;
      tilepack_multiplication* multiplier = nullptr;
      EXPECT_EQ(tilepack_transform_create(&packing, &opts, &packer) == TILEPACK_OK, k > 0);
      EXPECT_EQ(tilepack_matmul_create(&product, &opts, &multiplier) == TILEPACK_OK, k > 0);
      tilepack_transform_destroy(packer);
      tilepack_multiplication_destroy(multiplier);
    });
  }
}

TEST_P(Stack, OfCalls) {
  if (is_simulated()) GTEST_SKIP() << "the interpreter would run on the measured stack";
  for_random_jobs([&](const job& asked) {
    const auto measured = [&](const auto& call) { expect_within(call_bytes, call); };
    EXPECT_EQ(checked_object(asked, {GetParam()}).first_fault(measured), "");
  });
}

TEST_P(Stack, OfRowsThatPassThroughIt) {
  if (is_simulated()) GTEST_SKIP() << "the interpreter would run on the measured stack";
  alignas(64) static std::array<std::uint8_t, 1 << 17> src;
  alignas(64) static std::array<std::uint8_t, 1 << 17> dst;
  for (const char* fields :
       {"src.type=s8 dst.type=f32", "src.type=f32 dst.panel_width=64 dst.column_interleave=2",
        "src.type=f32 dst.panel_width=64 dst.column_interleave=2 kind=unpack"}) {
    const transform packer(
        parse_transform_desc(fields + std::string(" k=128 n=128 src.order=n_by_k")), {GetParam()});
    expect_within(call_bytes, [&] {
      packer.execute({.src = src.data(), .dst = dst.data(), .stores = store_hint::streaming});
    });
  }
}

TEST_P(Stack, OfLayoutsWithScales) {
  if (is_simulated()) GTEST_SKIP() << "the interpreter would run on the measured stack";
  const isa level = transform(numbered_desc(77), {GetParam()}).selected_isa();
  const auto measured = [&](const auto& call) { expect_within(call_bytes, call); };
  case_source random(1);
  for (int round = 0; round < 8; ++round) {
    for (const scaled_job job : scaled_jobs) {
      const scaled_case call = any_scaled_case(random, job, 70);
      expect_within(constructor_bytes, [&] { transform(call.desc, {level, true}); });
      EXPECT_EQ(first_fault(call, level, measured), "");
    }
  }
}

TEST_P(Stack, OfARefusedCall) {
  const transform packer(numbered_desc(77), {GetParam()});
  const multiplication product = create(small_matmul(), {GetParam()});
  expect_within(call_bytes, [&] {
    EXPECT_THROW(packer.execute(nullptr, 0, nullptr, 0), error);
    EXPECT_THROW(product.execute({}, {}), error);
  });
}

}  // namespace
}  // namespace tilepack::test
