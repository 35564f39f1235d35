// The column sums of a transform: their values and their footprint.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::StartsWith;

using byte_list = std::vector<std::uint8_t>;
using sum_list = std::vector<std::int32_t>;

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
  for (const source_order order : both_orders) {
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
  for (const source_order order : both_orders) {
    for (const dim n : {32, 33}) {
      const transform_desc desc = summed_desc(9, n, data_type::u8, order);
      EXPECT_EQ(transform(desc, {GetParam(), true}).selected_isa(), GetParam()) << desc;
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

}  // namespace
}  // namespace tilepack::test
