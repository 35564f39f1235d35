// Inputs on which other packing libraries have gone wrong.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <cstdint>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/guarded_arena.hpp"

namespace tilepack::test {
namespace {

using halves = std::vector<std::int16_t>;

transform_desc block_4x4(dim ld) {
  transform_desc desc = plain_desc(4, 4);
  desc.src.ld = desc.dst.ld = ld;
  return desc;
}

halves packed_4x4() { return {1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16}; }

// Four 4 x 4 blocks side by side, between two margins that must stay -1.
struct four_blocks {
  static constexpr std::size_t margin = 32;

  four_blocks() {
    for (std::size_t row = 0; row < 4; ++row) {
      for (std::size_t column = 0; column < 16; ++column) {
        const auto element = static_cast<std::int16_t>(100 * row + column + 101);
        src[row * 16 + column] = element;
        expected[margin + row / 2 * 32 + column * 2 + row % 2] = element;
      }
    }
  }
  void pack(const transform& packer, std::size_t i) {
    packer.execute(&src[4 * i], &dst[margin + 8 * i]);
  }

  halves src = halves(64);
  halves dst = halves(64 + 2 * margin, -1);
  halves expected = dst;
};

TILEPACK_EACH_ISA(SmallBlock);

TEST_P(SmallBlock, LeavesItsNeighboursAlone) {
  const transform packer = make(block_4x4(4));
  const halves src = counting<std::int16_t>(16);
  halves dst(40, -1);
  run([&] { packer.execute(src.data(), dst.data()); });
  halves expected = packed_4x4();
  expected.resize(40, -1);
  EXPECT_EQ(dst, expected);
  EXPECT_EQ(packer.required_bytes(), 32);
}

TEST_P(SmallBlock, TilesAMatrixInAnyOrder) {
  const transform packer = make(block_4x4(16));
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    four_blocks matrix;
    for (const std::size_t i : order) run([&] { matrix.pack(packer, i); });
    ASSERT_EQ(matrix.dst, matrix.expected);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_P(SmallBlock, TilesAMatrixOnFourThreads) {
  const transform packer = make(block_4x4(16));
  std::vector<four_blocks> matrices(200);
  std::barrier together(4);
  std::array<std::thread, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads.at(i) = std::thread([&, i] {
      for (four_blocks& matrix : matrices) {
        together.arrive_and_wait();
        matrix.pack(packer, i);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const four_blocks& matrix : matrices) ASSERT_EQ(matrix.dst, matrix.expected);
}

TEST_P(SmallBlock, NeedsNoSlackAtTheEndOfAWideDestination) {
  transform_desc desc = plain_desc(4, 4);
  desc.dst.ld = 1024;
  EXPECT_EQ(make(desc).required_bytes(), 4112);
  EXPECT_EQ(first_fault({desc}, GetParam()), "");
}

TEST_P(SmallBlock, OutlivesAnEqualTransformThatSharesItsKernel) {
  auto first_desc = std::make_unique<transform_desc>(block_4x4(4));
  auto first = std::make_unique<transform>(make(*first_desc));
  const transform second = make(block_4x4(4));
  EXPECT_EQ(first->inspect().address, second.inspect().address);
  first.reset();
  first_desc.reset();

  const halves src = counting<std::int16_t>(16);
  halves dst(16);
  run([&] { second.execute(src.data(), dst.data()); });
  EXPECT_EQ(dst, packed_4x4());
}

TILEPACK_EACH_ISA(Weights);

TEST_P(Weights, AreSwizzledWithoutReadingPastTheirEnd) {
  constexpr std::size_t outputs = 24;
  constexpr std::size_t inputs = 144;
  transform_desc desc = plain_desc(inputs, outputs, data_type::f32, source_order::n_by_k);
  desc.dst = {data_type::f32, 1, 16, automatic, automatic, automatic, column_tail::zero_filled};
  const auto weights = counting<float>(outputs * inputs);
  const guarded_arena arena(sizeof(float) * weights.size());
  const auto src = arena.place(sizeof(float) * weights.size(), against::last_page);
  std::memcpy(src.data(), weights.data(), src.size());

  std::vector<float> dst(32 * inputs, -1);
  run([&] { make(desc).execute(src.data(), src.size(), dst.data(), sizeof(float) * dst.size()); });
  for (std::size_t f = 0; f < 32; ++f) {
    for (std::size_t k = 0; k < inputs; ++k) {
      ASSERT_EQ(dst[f / 16 * inputs * 16 + k * 16 + f % 16],
                f < outputs ? weights[f * inputs + k] : 0);
    }
  }
}

TEST_P(Weights, KeepNanPayloadsAndDenormals) {
  const std::vector<std::uint32_t> src{0x7F800001, 0xFFC12345, 0x00000001, 0x80000000};
  std::vector<std::uint32_t> dst(4);
  const transform packer = make(plain_desc(2, 2, data_type::f32, source_order::n_by_k));
  run([&] { packer.execute(src.data(), dst.data()); });
  EXPECT_THAT(dst, testing::ElementsAre(0x7F800001, 0x00000001, 0xFFC12345, 0x80000000));
}

TILEPACK_EACH_ISA(EmptyMatrix);

TEST_P(EmptyMatrix, TakesNullPointers) {
  for (transform_desc desc : {plain_desc(0, 5), plain_desc(5, 0)}) {
    desc.dst.panel_width = 16;
    desc.dst.tail = column_tail::zero_filled;
    const transform packer = make(desc);
    EXPECT_EQ(packer.required_bytes(), 0);
    EXPECT_EQ(packer.source_bytes(), 0);
    run([&] {
      packer.execute(nullptr, nullptr);
      packer.execute(nullptr, 0, nullptr, 0);
      packer.execute(transform_args{});
    });
  }
}

}  // namespace
}  // namespace tilepack::test
