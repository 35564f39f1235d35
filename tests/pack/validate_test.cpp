// Each refusal names the field, its value and the rule.
#include <gmock/gmock.h>

#include <functional>
#include <limits>
#include <string>

#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::StartsWith;
using change = std::function<void(transform_desc&)>;

constexpr dim largest = std::numeric_limits<dim>::max();

// What the constructor says of a bf16 4 x 4 block after `edit`. The size query must agree.
std::string verdict(const change& edit, status expected = status::invalid_argument) {
  transform_desc desc = plain_desc(4, 4);
  edit(desc);
  std::string message = refusal([&] { transform{desc}; }, expected);
  EXPECT_EQ(refusal([&] { resolve(desc); }, expected), message);
  return message;
}

TEST(Validation, RefusesRowsThatWouldOverlap) {
  EXPECT_EQ(verdict([](auto& d) { d.dst.ld = 3; }),
            "dst.ld is 3, but a panel has 4 columns; use 4 or more, or leave it automatic");
  EXPECT_THAT(verdict([](auto& d) {
                d.dst = {data_type::bf16, 2, 16, 4, automatic, automatic, column_tail::zero_filled};
              }),
              StartsWith("dst.ld is 4, but a panel has 16 columns"));
  EXPECT_EQ(verdict([](auto& d) { d.src.ld = 0; }),
            "src.ld is 0, but a row has 4 elements; use 4 or more, or leave it automatic");
  EXPECT_THAT(verdict([](auto& d) {
                d = {9, 2, {d.src.type, source_order::n_by_k, 8}, d.dst};
              }),
              StartsWith("src.ld is 8, but a row has 9 elements"));
}

TEST(Validation, AcceptsStridesThatAreNeverTaken) {
  EXPECT_EQ(verdict([](auto& d) { d.k = 1, d.src.ld = 0; }), "(accepted)");
  EXPECT_EQ(verdict([](auto& d) { d.k = 1, d.src.ld = largest; }), "(accepted)");
  EXPECT_EQ(verdict([](auto& d) { d.dst.panel_stride = 0; }), "(accepted)");
  EXPECT_EQ(verdict([](auto& d) { d.dst.panel_stride = largest; }), "(accepted)");
  EXPECT_EQ(verdict([](auto& d) { d.dst.panel_width = 1 << 30, d.dst.ld = 4; }), "(accepted)");
}

TEST(Validation, RefusesPanelsThatWouldOverlap) {
  const auto with_stride = [](dim stride, column_tail tail = column_tail::untouched) {
    return verdict([=](auto& d) { d.n = 3, d.dst = {data_type::bf16, 2, 2, 5, stride, 2, tail}; });
  };
  EXPECT_EQ(with_stride(14), "(accepted)");
  EXPECT_EQ(with_stride(13),
            "dst.panel_stride is 13, but a panel spans 14 elements and panels may not overlap; "
            "use 14 or more, or leave it automatic");
  // Side by side within the 10 elements of a row, which a narrowed panel does not keep to.
  EXPECT_EQ(with_stride(4), "(accepted)");
  EXPECT_EQ(with_stride(8), "(accepted)");
  EXPECT_THAT(with_stride(3), StartsWith("dst.panel_stride is 3"));
  EXPECT_THAT(with_stride(9), StartsWith("dst.panel_stride is 9"));
  EXPECT_THAT(with_stride(7, column_tail::zero_filled), StartsWith("dst.panel_stride is 7"));
  EXPECT_THAT(with_stride(8, column_tail::narrowed), StartsWith("dst.panel_stride is 8"));
}

TEST(Validation, RefusesValuesOutOfRange) {
  EXPECT_THAT(verdict([](auto& d) { d.k = -1; }), StartsWith("k is -1, but must be 0 or more"));
  EXPECT_THAT(verdict([](auto& d) { d.n = -3; }), StartsWith("n is -3"));
  EXPECT_THAT(verdict([](auto& d) { d.k = 1, d.src.ld = -4; }), StartsWith("src.ld is -4"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.ld = -4; }), StartsWith("dst.ld is -4"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.panel_stride = -4; }),
              StartsWith("dst.panel_stride is -4"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.panel_width = 0; }), StartsWith("dst.panel_width is 0"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.k_group = 3; }), StartsWith("dst.k_group is 3"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.k_align = 0; }), StartsWith("dst.k_align is 0"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.k_align = 3; }),
              StartsWith("dst.k_align is 3, but must be a positive multiple of the k_group, 2"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.panel_width = at_run_time; }),
              StartsWith("dst.panel_width is at_run_time, but only extents,"));
}

TEST(Validation, RefusesValuesOutsideAnEnum) {
  EXPECT_THAT(verdict([](auto& d) { d.src.type = data_type{40}; }),
              StartsWith("src.type is 40, but must be one of f32, f16,"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.type = data_type{-2}; }), StartsWith("dst.type is -2"));
  EXPECT_THAT(verdict([](auto& d) { d.src.order = source_order{2}; }),
              StartsWith("src.order is 2"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.tail = column_tail{3}; }), StartsWith("dst.tail is 3"));
  EXPECT_THAT(verdict([](auto& d) { d.src.nibbles = nibble_order{2}; }),
              StartsWith("src.nibbles is 2"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.nibbles = nibble_order{2}; }),
              StartsWith("dst.nibbles is 2"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.last_block = block_tail{2}; }),
              StartsWith("dst.last_block is 2"));
  EXPECT_THAT(verdict([](auto& d) { d.sums_at = sums_place{3}; }), StartsWith("sums_at is 3"));
  EXPECT_THAT(verdict([](auto& d) { d.gather = index_type{3}; }), StartsWith("gather is 3"));
  EXPECT_THAT(verdict([](auto& d) { d.kind = transform_kind{4}; }), StartsWith("kind is 4"));
  EXPECT_THAT(verdict([](auto& d) { d.scales = block_values{data_type{40}}; }),
              StartsWith("scales.type is 40"));
  EXPECT_THAT(verdict([](auto& d) { d.zero_points = block_values{data_type{40}}; }),
              StartsWith("zero_points.type is 40"));
  EXPECT_THAT(refusal([] { transform(plain_desc(4, 4), {isa{11}}); }),
              StartsWith("options.max_isa is 11"));
}

TEST(Validation, RefusesEarlyWhatNoRunTimeShapeCouldMend) {
  EXPECT_THAT(verdict([](auto& d) { d.k = at_run_time, d.dst.ld = 3; }), StartsWith("dst.ld is 3"));
  EXPECT_THAT(verdict([](auto& d) { d.dst.ld = at_run_time, d.dst.panel_stride = -5; }),
              StartsWith("dst.panel_stride is -5"));
  EXPECT_THAT(refusal([] { transform::required_bytes(plain_desc(4, at_run_time)); }),
              StartsWith("n is at_run_time, but this call takes no shape"));
}

TEST(ColumnSumsField, IsRefusedForOtherTypesAndForTooManyColumns) {
  EXPECT_THAT(refusal([] { resolve(summed_desc(5, 3, data_type::f8_e4m3)); }, status::unsupported),
              StartsWith("column_sums is true, but dst.type is f8_e4m3"));
  EXPECT_THAT(refusal([] { resolve(summed_desc(0, dim{1} << 61)); }, status::too_large),
              testing::EndsWith("a dimension may be at most 2^40"));
}

}  // namespace
}  // namespace tilepack::test
