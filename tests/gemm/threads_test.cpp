// Products on a caller's pool of threads.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "src/gemm/task_grid.hpp"
#include "tests/support/new_threads.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {
namespace {

// Returns how many tasks the pool ran.
dim expect_what_one_thread_gives(const multiplication& product) {
  const gemm_sizes sizes = product.sizes();
  std::mt19937 random(1);
  std::vector<std::uint16_t> inputs(std::max(sizes.a_bytes, sizes.b_bytes) / 2 + 1);
  // Ordinary numbers of any type. In bf16 they are whole, so the order of a sum does not show.
  constexpr std::array<std::uint16_t, 4> numbers{0xBF80, 0x3F80, 0x4000, 0xC040};
  for (std::uint16_t& each : inputs) each = numbers.at(random() % numbers.size());
  std::vector<std::byte> scratch(product.scratch_bytes());
  std::vector<std::byte> alone(sizes.c_bytes);
  std::vector<std::byte> shared(sizes.c_bytes);
  product.execute(inputs.data(), inputs.data(), alone.data(), scratch.data());
  dim tasks = 0;
  product.execute({.a = inputs.data(),
                   .b = inputs.data(),
                   .c = shared.data(),
                   .scratch = scratch.data(),
                   .threads = {on_new_threads, &tasks, 4}});
  EXPECT_TRUE(shared == alone);
  return tasks;
}

gemm_desc quantized_product(dim m, dim n, dim k) {
  using enum data_type;
  gemm_desc desc{m, n, k, f32, gemm::preferred_layout(f32, s4), f32};
  desc.quantize_a = true;
  desc.output.activation = activation_function::silu;
  return desc;
}

class ProductOnThreads : public testing::Test {
 protected:
  void SetUp() override {
    if (describe_cpu().best == isa::reference)
      GTEST_SKIP() << "the reference runs on the calling thread";
  }
};

TEST_F(ProductOnThreads, GivesWhatOneThreadDoesWhateverTheWorkersModes) {
  EXPECT_GE(expect_what_one_thread_gives(gemm(quantized_product(24, 512, 2048))), 4);
}

TEST_F(ProductOnThreads, FewRowsByLongRowsOfBAreCutOnce) {
  using enum data_type;
  for (const dim m : {1, 4}) {
    gemm_desc desc = plain_product(m, 2048, 512, bf16, bf16);
    desc.c_type = bf16;
    EXPECT_EQ(expect_what_one_thread_gives(gemm(desc)), 4);
    EXPECT_EQ(expect_what_one_thread_gives(matmul(as_matmul(desc, {bf16}))), 4);
  }
}

TEST_F(ProductOnThreads, ATallThinOneIsCutOnce) {
  using enum data_type;
  constexpr dim m = 3001;
  gemm_desc narrowing = plain_product(m, 20, 75, bf16, bf16);
  narrowing.c_type = bf16;
  for (const gemm_desc& desc :
       {narrowing, plain_product(m, 20, 75, s8, s8), quantized_product(m, 20, 75)}) {
    EXPECT_EQ(expect_what_one_thread_gives(gemm(desc)), 4) << desc.a_type;
  }
  EXPECT_EQ(expect_what_one_thread_gives(matmul(as_matmul(narrowing, {bf16}))), 4);
}

TEST(SmallProductOnThreads, StaysOnTheCallingThread) {
  const gemm product(plain_product(4, 64, 64, data_type::f32, data_type::f32));
  const std::vector<float> ones(std::size_t{64} * 64, 1);
  std::vector<float> c(std::size_t{4} * 64);
  std::vector<std::byte> scratch(product.scratch_bytes());
  dim tasks = 0;
  product.execute({.a = ones.data(),
                   .b = ones.data(),
                   .c = c.data(),
                   .scratch = scratch.data(),
                   .threads = {on_new_threads, &tasks, 64}});
  EXPECT_EQ(tasks, 0);
  EXPECT_THAT(c, testing::Each(64));
}

// The blocks are those that the driver makes of real layers.
TEST(TaskGrid, For64WorkersIsEvenAndNoTaskIsTooSmall) {
  for (const dim rows : {1, 4, 32, 128, 288}) {
    for (const dim columns : {576, 768, 1024, 4096, 11008, 14336}) {
      for (const dim depth : {512, 4096}) {
        SCOPED_TRACE(testing::Message() << rows << " x " << columns << " x " << depth);
        const multiplying::task_grid grid({0, rows, 0, columns}, depth, 6,
                                          {on_new_threads, nullptr, 64});
        ASSERT_LE(grid.size(), 64);
        std::vector<int> owners(static_cast<std::size_t>(rows * columns));
        dim largest = 0;
        for (dim index = 0; index < grid.size(); ++index) {
          const gemm_range task = grid.at(index);
          const dim width = task.n_end - task.n_begin;
          largest = std::max(largest, (task.m_end - task.m_begin) * width);
          EXPECT_GE((task.m_end - task.m_begin + 8) * width * depth, 1 << 18);
          for (dim row = task.m_begin; row < task.m_end; ++row) {
            const auto first = owners.begin() + row * columns + task.n_begin;
            std::for_each(first, first + width, [](int& count) { ++count; });
          }
        }
        EXPECT_EQ(std::count(owners.begin(), owners.end(), 1), rows * columns);
        // Rows and columns are dealt out in tiles, which limits how even few of them can be.
        const bool is_large = rows * columns >= 128 << 10 || (columns >= 4096 && depth >= 4096);
        const dim ideal = rows * columns / (is_large ? 64 : grid.size());
        EXPECT_LE(100 * largest, (is_large ? 120 : 150) * ideal);
      }
    }
  }
}

}  // namespace
}  // namespace tilepack::test
