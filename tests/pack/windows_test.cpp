// Run-time shapes and windows, used as an inference engine would.
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {
namespace {

using halves = std::vector<std::int16_t>;

TILEPACK_EACH_ISA(Window);

TEST_P(Window, WritesPaddingOnlyIfItHoldsTheLastRowOrColumn) {
  transform_desc desc = plain_desc(3, 3);
  desc.dst = {data_type::bf16, 2, 4, automatic, automatic, 6, column_tail::zero_filled};
  const transform packer = make(desc);
  const halves src = counting<std::int16_t>(9);
  const auto packed = [&](const matrix_window& window) {
    halves dst(24, -1);
    run([&] { packer.execute({src.data(), dst.data(), {}, window}); });
    return dst;
  };
  constexpr std::int16_t x = -1;
  // clang-format off
  EXPECT_EQ(packed({0, 2, 0, 2}), (halves{1, 4, 2, 5, x, x, x, x,
                                          x, x, x, x, x, x, x, x,
                                          x, x, x, x, x, x, x, x}));
  EXPECT_EQ(packed({0, 2, 2, 3}), (halves{x, x, x, x, 3, 6, 0, 0,
                                          x, x, x, x, x, x, x, x,
                                          x, x, x, x, x, x, x, x}));
  EXPECT_EQ(packed({2, 3, 1, 2}), (halves{x, x, x, x, x, x, x, x,
                                          x, x, 8, 0, x, x, x, x,
                                          x, x, 0, 0, x, x, x, x}));
  EXPECT_EQ(packed({2, 3, 2, 3}), (halves{x, x, x, x, x, x, x, x,
                                          x, x, x, x, 9, 0, 0, 0,
                                          x, x, x, x, 0, 0, 0, 0}));
  // clang-format on
  EXPECT_EQ(packed({3, 3, 0, 3}), halves(24, x));
}

TILEPACK_EACH_ISA(GrowingSequence);

TEST_P(GrowingSequence, KeepsTheOtherHalfOfATokensPair) {
  const transform packer = make(plain_desc(at_run_time, 2));
  halves cache(8, -1);
  const auto put = [&](dim row, dim rows, const halves& token) {
    transform_args args{token.data(), cache.data(), {.k = rows}, {row, row + 1}};
    args.plain_is_window = true;
    run([&] { packer.execute(args); });
    return cache;
  };
  EXPECT_EQ(put(0, 1, {1, 2}), (halves{1, 0, 2, 0, -1, -1, -1, -1}));
  EXPECT_EQ(put(1, 2, {3, 4}), (halves{1, 3, 2, 4, -1, -1, -1, -1}));
  EXPECT_EQ(put(2, 3, {5, 6}), (halves{1, 3, 2, 4, 5, 0, 6, 0}));
  EXPECT_EQ(put(0, 3, {7, 8}), (halves{7, 3, 8, 4, 5, 0, 6, 0}));
}

TEST_P(GrowingSequence, AddsOneKeyAtATimeToALayoutFixedByResolve) {
  constexpr dim head = 24;
  constexpr dim capacity = 40;
  transform_desc full = plain_desc(head, capacity, data_type::bf16, source_order::n_by_k);
  full.dst.panel_width = 16;
  full.dst = resolve(full);
  transform_desc growing = full;
  growing.n = at_run_time;
  const transform packer = make(growing);

  const halves keys = counting<std::int16_t>(head * capacity);
  halves cache(transform::required_bytes(full) / 2, -1);
  for (dim tokens = 1; tokens <= capacity; ++tokens) {
    run([&] {
      packer.execute({keys.data(), cache.data(), {.n = tokens}, {.n_begin = tokens - 1}});
    });
    halves expected(cache.size(), -1);
    reference::pack(with_shape(growing, {.n = tokens}), keys.data(), expected.data());
    ASSERT_EQ(cache, expected) << tokens << " tokens";
  }
}

}  // namespace
}  // namespace tilepack::test
