// The column sums of a transform: their values, their footprint and their refusals.
#include <gmock/gmock.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/refusal.hpp"

// Null unless the sanitizer is linked in.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);

namespace tilepack::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using byte_list = std::vector<std::uint8_t>;
using sum_list = std::vector<std::int32_t>;

constexpr std::array summed_orders{source_order::k_by_n, source_order::n_by_k};
constexpr std::size_t most_code_bytes = 16 << 10;

transform_desc summed_desc(dim k, dim n, data_type type = data_type::s8,
                           source_order order = source_order::k_by_n) {
  transform_desc desc = plain_desc(k, n, type, order);
  desc.column_sums = true;
  return desc;
}

byte_list five_by_three() {
  return {1, 255, 128, 2, 254, 127, 3, 253, 128, 4, 252, 127, 5, 251, 0};
}

class summing : public each_isa {
 protected:
  static sum_list after(const transform_desc& desc, const byte_list& src, sum_list sums,
                        const matrix_window& window = {}) {
    const transform packer = make(desc);
    byte_list dst(packer.required_bytes());
    run([&] {
      packer.execute({src.data(), dst.data(), {}, window, sums.data()}, src.size(), dst.size(),
                     sums.size() * 4);
    });
    return sums;
  }

  static void run_random_cases(int cases_in_full, dim largest_extent) {
    for (int seed = 0; seed < cases_in_full; seed += sampling_interval()) {
      case_source random(static_cast<std::uint64_t>(seed));
      pack_case call = random.any_case(largest_extent);
      while (element_bits(call.desc.src.type) != 8) call = random.any_case(largest_extent);
      call.desc.src.type = call.desc.dst.type = random.one_of({data_type::s8, data_type::u8});
      call.desc.column_sums = true;
      ASSERT_EQ(first_fault(call, GetParam()), "") << "seed " << seed;
    }
  }
};

TILEPACK_SUITE_OVER(ColumnSums, summing, packing_isas());

TEST_P(ColumnSums, FollowTheTypeAndTheOrder) {
  EXPECT_THAT(after(summed_desc(5, 3), five_by_three(), {7, 7, 7, 7}), ElementsAre(15, -15, -2, 7));
  EXPECT_THAT(after(summed_desc(5, 3, data_type::u8), five_by_three(), {7, 7, 7}),
              ElementsAre(15, 1265, 510));
  EXPECT_THAT(after(summed_desc(3, 5, data_type::s8, source_order::n_by_k), five_by_three(),
                    sum_list(5, 7)),
              ElementsAre(-128, 127, -128, 127, 0));
}

TEST_P(ColumnSums, AreSetFromRowZeroAndAddedToFromAnyOther) {
  const transform_desc desc = summed_desc(5, 3);
  EXPECT_THAT(after(desc, five_by_three(), {7, 7, 7}, {0, 4, 1, 2}), ElementsAre(7, -10, 7));
  EXPECT_THAT(after(desc, five_by_three(), {7, 7, 7}, {4, 5, 1, 2}), ElementsAre(7, 2, 7));
  EXPECT_THAT(after(desc, five_by_three(), {7, 7, 7}, {0, 0, 1, 2}), ElementsAre(7, 0, 7));
  EXPECT_THAT(after(desc, five_by_three(), {7, 7, 7}, {4, 4, 1, 2}), ElementsAre(7, 7, 7));
  EXPECT_THAT(after(summed_desc(0, 2), {}, {7, 7, 7}), ElementsAre(0, 0, 7));
}

TEST_P(ColumnSums, WrapAt32Bits) {
  using limits = std::numeric_limits<std::int32_t>;
  EXPECT_THAT(
      after(summed_desc(5, 3), five_by_three(), {limits::max(), limits::min(), 0}, {.k_begin = 4}),
      ElementsAre(limits::min() + 4, limits::max() - 4, 0));
}

TEST_P(ColumnSums, NeverSaturate) {
  constexpr int k = 1031;
  constexpr std::size_t n = 47;
  for (const source_order order : summed_orders) {
    const auto of_all = [&](data_type type, std::uint8_t bits) {
      return after(summed_desc(k, n, type, order), byte_list(k * n, bits), sum_list(n));
    };
    EXPECT_THAT(of_all(data_type::s8, 0x80), Each(-128 * k)) << order;
    EXPECT_THAT(of_all(data_type::s8, 0x7F), Each(127 * k)) << order;
    EXPECT_THAT(of_all(data_type::u8, 0xFF), Each(255 * k)) << order;
  }
}

TEST_P(ColumnSums, MatchTheReferenceInRandomSmallCases) { run_random_cases(9000, 90); }
TEST_P(ColumnSums, MatchTheReferenceInRandomLargeCases) { run_random_cases(600, 600); }

TEST_P(ColumnSums, PassTheVerifyOptionOnEveryRoute) {
  for (const source_order order : summed_orders) {
    for (const dim n : {32, 33}) {
      const transform_desc desc = summed_desc(9, n, data_type::u8, order);
      EXPECT_EQ(transform(desc, {GetParam(), true}).selected_isa(), GetParam()) << desc;
    }
  }
}

TEST_P(ColumnSums, KeepASpecialisedKernelSmall) {
  for (const source_order order : summed_orders) {
    for (const dim width : {31, 63, 127, 128, 159}) {
      for (dim k = 3; k < 2700; k += k < 140 ? 4 : 628) {
        transform_desc desc = summed_desc(k, 2 * width - 1, data_type::s8, order);
        desc.src.ld = 5000;  // long strides make long instructions
        desc.dst.ld = 500;
        desc.dst.panel_width = width;
        ASSERT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
      }
    }
  }
}

TEST_P(ColumnSums, KeepEveryGeneralKernelSmall) {
  for (const source_order order : summed_orders) {
    for (const dim width : {8, 16, 24, 32, 40, 48, 56, 64, 65}) {
      transform_desc desc = summed_desc(at_run_time, at_run_time, data_type::s8, order);
      desc.dst.panel_width = width;
      EXPECT_LE(make(desc).inspect().code.size(), most_code_bytes) << desc;
    }
  }
}

TEST(ColumnSumsReference, SetsThemAndNeedsSomewhereToPutThem) {
  const byte_list src = five_by_three();
  byte_list dst(24);
  sum_list sums{7, 7, 7, 7};
  reference::pack(summed_desc(5, 3), src.data(), dst.data(), sums.data());
  EXPECT_THAT(sums, ElementsAre(15, -15, -2, 7));
  reference::pack(summed_desc(0, 2), nullptr, nullptr, sums.data());
  EXPECT_THAT(sums, ElementsAre(0, 0, -2, 7));
  EXPECT_THAT(refusal([&] { reference::pack(summed_desc(5, 3), src.data(), dst.data()); }),
              StartsWith("column_sums is true, but this call"));
  EXPECT_THAT(refusal([&] { reference::pack(summed_desc(5, 3), src.data(), dst.data(), nullptr); },
                      status::invalid_buffer),
              StartsWith("column_sums is null"));
}

TEST(ColumnSumsField, IsPartOfTheDescriptorsValueAndText) {
  const transform_desc with = summed_desc(5, 3);
  const transform_desc without = plain_desc(5, 3, data_type::s8);
  EXPECT_NE(with, without);
  EXPECT_NE(std::hash<transform_desc>{}(with), std::hash<transform_desc>{}(without));
  EXPECT_THAT(to_string(with), EndsWith(" column_sums=true"));
  EXPECT_THAT(to_string(without), Not(HasSubstr("column_sums")));
  EXPECT_EQ(parse_transform_desc(to_string(with)), with);
  EXPECT_EQ(parse_transform_desc("k=5 n=3 src.type=s8 column_sums=False"), without);
  EXPECT_EQ(refusal([] { parse_transform_desc("column_sums=2"); }),
            "column_sums: '2' is not true or false");
}

TEST(ColumnSumsField, IsRefusedForOtherTypesAndForTooManyColumns) {
  EXPECT_THAT(refusal([] { resolve(summed_desc(5, 3, data_type::f8_e4m3)); }, status::unsupported),
              StartsWith("column_sums is true, but dst.type is f8_e4m3"));
  EXPECT_THAT(refusal([] { resolve(summed_desc(0, dim{1} << 61)); }, status::too_large),
              EndsWith("a dimension may be at most 2^40"));
}

TEST(ColumnSumsBytes, EndWithTheLastSumTouched) {
  EXPECT_EQ(transform::column_sums_bytes(summed_desc(0, 3)), 12U);
  EXPECT_EQ(transform::column_sums_bytes(plain_desc(5, 3, data_type::s8)), 0U);
  const transform packer(summed_desc(5, 3));
  EXPECT_EQ(packer.column_sums_bytes(), 12U);
  EXPECT_EQ(packer.column_sums_bytes(transform_args{.window = {0, 4, 1, 2}}), 8U);
  EXPECT_EQ(packer.column_sums_bytes(transform_args{.window = {4, 4, 1, 2}}), 0U);
}

TEST(ColumnSumsBuffer, IsRefusedIfNullShortOrOverlapping) {
  const transform packer(summed_desc(4, 3));
  sum_list memory(9, 7);  // the source, the destination, the sums
  const auto verdict = [&](std::int32_t* sums, std::size_t sums_bytes) {
    return refusal(
        [&] {
          packer.execute({memory.data(), &memory[3], {}, {}, sums}, 12, 12, sums_bytes);
        },
        status::invalid_buffer);
  };
  EXPECT_EQ(verdict(nullptr, 12), "column_sums is null, but the sums need 12 bytes");
  EXPECT_THAT(verdict(&memory[6], 11), StartsWith("sums_bytes is 11, but the sums need 12"));
  EXPECT_THAT(verdict(&memory[2], 12), StartsWith("column_sums is 8 bytes from src"));
  EXPECT_THAT(verdict(&memory[5], 12), StartsWith("column_sums is 8 bytes from dst"));
  EXPECT_THAT(refusal([&] { packer.execute(memory.data(), 12, &memory[3], 12); }),
              StartsWith("column_sums is true, but this call"));
  EXPECT_THAT(memory, Each(7));
}

TEST(ColumnSumsDeathTest, UncheckedCallsWithoutThemAbort) {
  const transform packer(summed_desc(4, 3));
  byte_list src(12);
  byte_list dst(12);
  EXPECT_DEATH(packer.execute(src.data(), dst.data()), "tilepack: column_sums is true");
  EXPECT_DEATH(packer.execute({src.data(), dst.data()}), "tilepack: column_sums is null");
}

TEST(ColumnSumsDeathTest, AddressSanitizerIsAskedAboutThoseOfTheWindow) {
  if (__asan_poison_memory_region == nullptr) {
    GTEST_SKIP() << "needs AddressSanitizer; ./dev test --sanitize runs it";
  }
  const transform packer(summed_desc(8, 4));
  byte_list src(32);
  byte_list dst(32);
  sum_list sums(4);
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
