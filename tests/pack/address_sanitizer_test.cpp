#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/support/footprint.hpp"
#include "tests/support/pack_case.hpp"

// Null unless the sanitizer is linked in.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);

namespace tilepack::test {
namespace {

// The sanitizer tracks whole units of this size, so every row and gap below is a multiple of it.
constexpr std::size_t unit_bytes = 8;

class AddressSanitizerDeathTest : public testing::Test {
 protected:
  void SetUp() override {
    if (__asan_poison_memory_region == nullptr) {
      GTEST_SKIP() << "needs AddressSanitizer; ./dev test --sanitize runs it";
    }
  }

  static std::vector<std::uint8_t> poisoned_outside(const byte_set& touched) {
    std::vector<std::uint8_t> buffer(touched.size());
    for (std::size_t at = 0; at < touched.size(); at += unit_bytes) {
      if (touched[at] == 0) __asan_poison_memory_region(&buffer[at], unit_bytes);
    }
    return buffer;
  }
};

TEST_F(AddressSanitizerDeathTest, ReportsABufferThatIsShorterThanTheCallerSays) {
  const transform packer(plain_desc(4, 4));
  std::vector<std::uint8_t> whole(32);
  std::vector<std::uint8_t> cut(31);
  EXPECT_DEATH(packer.execute(cut.data(), 32, whole.data(), 32), "heap-buffer-overflow.*READ");
  EXPECT_DEATH(packer.execute({whole.data(), cut.data()}, 32, 32), "heap-buffer-overflow.*WRITE");
}

TEST_F(AddressSanitizerDeathTest, IsAskedAboutRecordsButNotTheGapBeforeThem) {
  const transform_desc desc =
      parse_transform_desc("k=32 n=16 src.type=f32 dst.type=s4 dst.scales.k=32");
  const std::vector<float> weights(std::size_t{32} * 16);
  std::vector<std::uint8_t> packed(320);
  const auto pack = [&] { transform(desc).execute(weights.data(), 2048, packed.data(), 320); };
  __asan_poison_memory_region(&packed[256], 32);
  pack();
  __asan_poison_memory_region(&packed[288], unit_bytes);
  EXPECT_DEATH(pack(), "WRITE of size");
}

TEST_F(AddressSanitizerDeathTest, IsAskedAboutPaddingButNotGaps) {
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
    transform_desc desc = plain_desc(6, 10, data_type::f32, order);
    desc.src.ld = 12;
    desc.dst = {data_type::f32, 1, 4, 6, 60, 8, column_tail::zero_filled};
    const matrix_window window{.k_begin = 2, .n_begin = 2};
    const footprint touched = footprint_of(desc, window);
    std::vector<std::uint8_t> src = poisoned_outside(touched.read);
    std::vector<std::uint8_t> dst = poisoned_outside(touched.written);
    const auto pack = [&] {
      transform(desc).execute({src.data(), dst.data(), {}, window}, src.size(), dst.size());
    };
    pack();
    __asan_poison_memory_region(&dst[dst.size() - unit_bytes], unit_bytes);
    EXPECT_DEATH(pack(), "WRITE of size");
  }
}

TEST_F(AddressSanitizerDeathTest, IsAskedAboutTheScalesOfGatheredRowsAlone) {
  const transform packer(
      parse_transform_desc("k=2 n=4 src.type=s8 dst.type=bf16 gather=s32 scales.k=1 scales.n=2"));
  const std::vector<std::int8_t> src(16);
  const std::vector<std::int32_t> indices{3, 1};
  std::vector<float> scales(8);
  std::vector<std::uint8_t> dst(16);
  const transform_args args{.src = src.data(),
                            .dst = dst.data(),
                            .scales = scales.data(),
                            .indices = indices.data(),
                            .source_rows = 4};
  __asan_poison_memory_region(&scales[4], unit_bytes);
  packer.execute(args, packer.buffer_bytes(args));
  __asan_poison_memory_region(&scales[2], unit_bytes);
  EXPECT_DEATH(packer.execute(args, packer.buffer_bytes(args)), "READ of size");
}

TEST_F(AddressSanitizerDeathTest, IsAskedAboutInterleavedColumnsButNotThoseBetween) {
  const transform_desc desc = parse_transform_desc(
      "k=3 n=8 src.type=f32 dst.k_group=2 dst.panel_width=8 dst.column_interleave=2");
  const matrix_window window{.n_end = 4};
  const footprint touched = footprint_of(desc, window);
  const std::vector<float> src(24);
  std::vector<std::uint8_t> dst = poisoned_outside(touched.written);
  const auto pack = [&] {
    transform(desc).execute({src.data(), dst.data(), {}, window}, 96, dst.size());
  };
  pack();
  __asan_poison_memory_region(&dst[2 * unit_bytes], unit_bytes);
  EXPECT_DEATH(pack(), "WRITE of size");
}

TEST_F(AddressSanitizerDeathTest, IsAskedAboutTheSumsOfTheWindow) {
  const transform packer(summed_desc(8, 4));
  std::vector<std::uint8_t> src(32);
  std::vector<std::uint8_t> dst(32);
  std::vector<std::int32_t> sums(4);
  const auto pack_from = [&](dim n_begin) {
    const matrix_window window{.k_begin = 4, .n_begin = n_begin};
    packer.execute({src.data(), dst.data(), {}, window, sums.data()}, 32, 32, 16);
  };
  __asan_poison_memory_region(sums.data(), 8);
  pack_from(2);
  EXPECT_DEATH(pack_from(1), "WRITE of size");
}

}  // namespace
}  // namespace tilepack::test
