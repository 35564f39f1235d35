// Inputs on which other packing libraries have gone wrong.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <bit>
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

class converted_matrix : public each_isa {
 protected:
  // Packs a square matrix in groups of 1, and gives the result in the source's order.
  template <class Result>
  static std::vector<Result> convert(const void* src, std::size_t side, const source_layout& from,
                                     data_type to) {
    const auto extent = static_cast<dim>(side);
    const transform packer = make({extent, extent, from, {to, 1}});
    std::vector<Result> dst(side * side);
    run([&] { packer.execute(src, dst.data()); });
    if (from.order == source_order::k_by_n) return dst;
    for (std::size_t k = 0; k < side; ++k) {
      for (std::size_t n = 0; n < k; ++n) std::swap(dst[k * side + n], dst[n * side + k]);
    }
    return dst;
  }

  // In every place of a matrix that has a body and a tail.
  static void expect_bf16(std::uint32_t from, std::uint16_t to) {
    constexpr std::size_t side = 67;
    const std::vector<std::uint32_t> src(side * side, from);
    for (const source_order order : both_orders) {
      EXPECT_THAT(
          convert<std::uint16_t>(src.data(), side, {data_type::f32, order}, data_type::bf16),
          testing::Each(to))
          << order << " of " << std::hex << from;
    }
  }

  // Each run of 16 elements holds all the codes, starting one later than the run before.
  template <class Result>
  static void expect_nibbles(data_type from, data_type to, const std::array<Result, 16>& values) {
    constexpr std::size_t side = 131;
    std::vector<std::uint8_t> src((side * side + 1) / 2);
    std::vector<Result> expected(side * side);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::size_t code = (i + i / 16) % 16;
      src[i / 2] |= static_cast<std::uint8_t>(code << i % 2 * 4);
      expected[i] = values.at(code);
    }
    for (const source_order order : both_orders) {
      EXPECT_EQ(convert<Result>(src.data(), side, {from, order}, to), expected)
          << from << " to " << to << ", " << order;
    }
  }
};

TILEPACK_SUITE_OVER(Conversion, converted_matrix, packing_isas());

TEST_P(Conversion, ToBf16RoundsTiesToEvenOverflowsAndKeepsNans) {
  expect_bf16(0x3F808000, 0x3F80);
  expect_bf16(0x3F818000, 0x3F82);
  expect_bf16(0x7F7FFFFF, 0x7F80);
  expect_bf16(0x7F800001, 0x7FC0);
}

TEST_P(Conversion, ToBf16KeepsDenormals) { expect_bf16(0x00400000, 0x0040); }

TEST_P(Conversion, KeepsEachNibbleInItsLane) {
  expect_nibbles<std::int8_t>(data_type::s4, data_type::s8,
                              {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1});
  expect_nibbles<std::int8_t>(data_type::u4, data_type::s8,
                              {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  expect_nibbles<std::uint16_t>(data_type::f4_e2m1, data_type::bf16,
                                {0x0000, 0x3F00, 0x3F80, 0x3FC0, 0x4000, 0x4040, 0x4080, 0x40C0,
                                 0x8000, 0xBF00, 0xBF80, 0xBFC0, 0xC000, 0xC040, 0xC080, 0xC0C0});
}

TILEPACK_EACH_ISA(Nibbles);

TEST_P(Nibbles, AreMovedWithoutMixingLanes) {
  // Row k holds k, k + 1, ... modulo 16, so column n's group of 8 holds n to n + 7.
  constexpr std::size_t columns = 144;
  std::vector<std::uint64_t> src;
  for (int k = 0; k < 8; ++k) {
    src.insert(src.end(), columns / 16, std::rotr(std::uint64_t{0xFEDCBA9876543210}, 4 * k));
  }
  constexpr std::array<std::uint32_t, 16> groups{0x76543210, 0x87654321, 0x98765432, 0xA9876543,
                                                 0xBA987654, 0xCBA98765, 0xDCBA9876, 0xEDCBA987,
                                                 0xFEDCBA98, 0x0FEDCBA9, 0x10FEDCBA, 0x210FEDCB,
                                                 0x3210FEDC, 0x43210FED, 0x543210FE, 0x6543210F};
  std::vector<std::uint32_t> dst(columns);
  const transform packer = make(plain_desc(8, columns, data_type::u4));
  run([&] { packer.execute(src.data(), dst.data()); });
  for (std::size_t n = 0; n < columns; ++n) ASSERT_EQ(dst[n], groups.at(n % 16)) << "column " << n;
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
