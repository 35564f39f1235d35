// The arithmetic that callers size their buffers with.
#include <gmock/gmock.h>

#include <cstdint>
#include <limits>
#include <tuple>

#include "tests/support/formula.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::HasSubstr;

std::tuple<std::size_t, std::size_t, std::size_t> source_required_padded(
    const transform_desc& desc) {
  return {transform::source_bytes(desc), transform::required_bytes(desc),
          transform::padded_bytes(desc)};
}

TEST(Sizes, EndWithTheLastElement) {
  transform_desc desc = plain_desc(4, 4);
  EXPECT_EQ(source_required_padded(desc), std::tuple(32, 32, 32));
  desc.src.ld = desc.dst.ld = 16;
  EXPECT_EQ(source_required_padded(desc), std::tuple(104, 80, 128));
  desc.dst.ld = 1024;
  EXPECT_EQ(transform::required_bytes(desc), 4112);
}

TEST(Sizes, FollowTheColumnTail) {
  transform_desc desc = plain_desc(33, 17, data_type::bf16, source_order::n_by_k);
  desc.dst.panel_width = 16;
  EXPECT_EQ(source_required_padded(desc), std::tuple(1122, 1088 + 1024 + 4, 2176));
  desc.dst.tail = column_tail::zero_filled;
  EXPECT_EQ(source_required_padded(desc), std::tuple(1122, 2176, 2176));
  desc.dst.tail = column_tail::narrowed;
  EXPECT_EQ(source_required_padded(desc), std::tuple(1122, 1156, 1156));
}

TEST(Sizes, CountTheRowsOfSideBySidePanelsOnce) {
  transform_desc desc = plain_desc(4, 15);
  desc.dst = {data_type::bf16, 2, 4, 16, 8};
  EXPECT_EQ(source_required_padded(desc), std::tuple(120, 124, 128));
  desc.dst.ld = 15;
  EXPECT_EQ(source_required_padded(desc), std::tuple(120, 120, 124));
}

TEST(Sizes, RoundHalfAByteUp) {
  EXPECT_EQ(source_required_padded(plain_desc(3, 3, data_type::s4)), std::tuple(5, 12, 12));
}

TEST(Sizes, FollowTheLastBlockOfK) {
  transform_desc desc = plain_desc(5, 3, data_type::f32);
  desc.dst.panel_width = 2;
  desc.dst.k_block = 4;
  EXPECT_EQ(source_required_padded(desc), std::tuple(60, 64 + 8 + 4, 64 + 16));
  desc.dst.last_block = block_tail::full_stride;
  EXPECT_EQ(source_required_padded(desc), std::tuple(60, 64 + 32 + 4, 128));
}

TEST(Sizes, CountSumsThatLieInTheDestination) {
  transform_desc desc = plain_desc(4, 3, data_type::s8);
  desc.dst.panel_width = 2;
  desc.column_sums = true;
  desc.sums_at = sums_place::after_each_panel;
  EXPECT_EQ(source_required_padded(desc), std::tuple(12, 16 + 8 + 4, 32));
  desc.sums_at = sums_place::before_data;
  EXPECT_EQ(source_required_padded(desc), std::tuple(12, 12 + 12, 12 + 16));
  EXPECT_EQ(transform::column_sums_bytes(desc), 0);
}

TEST(Sizes, SwapSidesForUnpacking) {
  transform_desc desc = plain_desc(3, 2, data_type::f8_e4m3);
  desc.dst.type = data_type::bf16;
  EXPECT_EQ(source_required_padded(desc), std::tuple(6, 16, 16));
  EXPECT_EQ(source_required_padded(inverse(desc)), std::tuple(14, 6, 16));
}

TEST(Sizes, AreZeroForAnEmptyMatrixWhateverItsStrides) {
  for (const dim stride : {dim{0}, dim{-7}, std::numeric_limits<dim>::max()}) {
    for (transform_desc desc : {plain_desc(0, 9), plain_desc(9, 0), plain_desc(0, 0)}) {
      desc.src.ld = desc.dst.ld = desc.dst.panel_stride = stride;
      EXPECT_EQ(source_required_padded(desc), std::tuple(0, 0, 0)) << desc;
    }
  }
}

TEST(Sizes, ReachFarPast32Bits) {
  EXPECT_EQ(transform::required_bytes(plain_desc(1 << 24, 1 << 23)), 1ULL << 48);
}

TEST(Resolve, FillsInEveryAutomaticField) {
  EXPECT_EQ(resolve(plain_desc(5, 7, data_type::s8)),
            (packed_layout{data_type::s8, 4, 7, 7, 56, 4}));
  transform_desc desc = plain_desc(33, 100);
  desc.dst.panel_width = 32;
  desc.dst.k_align = 32;
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::bf16, 2, 32, 32, 2048, 32}));
}

TEST(Resolve, SpacesPanelsAndBlocksForKBlocksAndSums) {
  transform_desc desc = plain_desc(100, 40, data_type::s8);
  desc.dst.panel_width = 16;
  desc.dst.k_block = 32;
  EXPECT_EQ(resolve(desc).panel_stride, 512);
  EXPECT_EQ(resolve(desc).k_block_stride, 3 * 512);
  desc.dst.tail = column_tail::narrowed;
  EXPECT_EQ(resolve(desc).k_block_stride, 2 * 512 + 32 * 8);
  desc.dst.k_block = automatic;
  desc.column_sums = true;
  desc.sums_at = sums_place::after_each_panel;
  EXPECT_EQ(resolve(desc).panel_stride, 1600 + 64);
}

TEST(Resolve, GivesALayoutThatIsValidForAnEmptyMatrix) {
  transform_desc desc = plain_desc(0, 0);
  desc.dst = resolve(desc);
  EXPECT_EQ(desc.dst, (packed_layout{data_type::bf16, 2, 1, 1, 0, 2}));
  EXPECT_EQ(transform::required_bytes(desc), 0);

  desc = plain_desc(1, 0);
  desc.dst.ld = std::numeric_limits<dim>::max();
  EXPECT_EQ(resolve(desc).panel_stride, 0);
}

TEST(Resolve, LeavesWhatDependsOnTheCall) {
  EXPECT_EQ(resolve(plain_desc(at_run_time, 8)),
            (packed_layout{data_type::bf16, 2, 8, 8, automatic, 2}));
  transform_desc desc = plain_desc(6, at_run_time);
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::bf16, 2, automatic, automatic, automatic, 2}));
  desc.dst.panel_width = 16;
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::bf16, 2, 16, 16, 96, 2}));
  desc.dst.ld = at_run_time;
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::bf16, 2, 16, at_run_time, automatic, 2}));
}

TEST(Resolve, KeepsAPanelStrideThatOnlyARunTimeLdCanJudge) {
  transform_desc desc = plain_desc(4, 32, data_type::f32);
  desc.dst = {data_type::f32, automatic, 16, at_run_time, 16};
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::f32, 1, 16, at_run_time, 16, 1}));
}

TEST(WithShape, FixesTheRunTimeFields) {
  transform_desc open = plain_desc(at_run_time, 8);
  open.src.ld = open.dst.ld = at_run_time;
  transform_desc fixed = plain_desc(5, 8);
  fixed.src.ld = 20;
  EXPECT_EQ(with_shape(open, {.k = 5, .src_ld = 20}), fixed);
}

TEST(ElementOffset, FollowsTheFormula) {
  transform_desc desc = plain_desc(9, 40, data_type::s8);
  desc.dst = {data_type::s8, 4, 16, 20, 1000};
  EXPECT_EQ(element_offset(desc, 0, 0), 0);
  EXPECT_EQ(element_offset(desc, 6, 17), 1000 + 80 + 4 + 2);
  EXPECT_EQ(element_offset(desc, 8, 39), 2000 + 160 + 28);
  desc.dst.tail = column_tail::narrowed;
  EXPECT_EQ(element_offset(desc, 8, 39), 2000 + 64 + 28);
}

TEST(ElementOffset, FollowsTheFormulaOfAnyLayout) {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    case_source random(seed);
    const transform_desc desc = random.any_staged_case(3000).desc;
    if (desc.k == 0 || desc.n == 0) continue;
    const dim k = random.between(0, desc.k - 1);
    const dim n = random.between(0, desc.n - 1);
    ASSERT_EQ(element_offset(desc, k, n), packed_formula(desc).offset(k, n))
        << "(" << k << ", " << n << ") of " << desc << ", seed " << seed;
  }
}

TEST(ElementOffset, RefusesAnElementOutsideTheMatrix) {
  EXPECT_THAT(refusal([] { element_offset(plain_desc(4, 5), 4, 0); }), HasSubstr("k is 4"));
  EXPECT_THAT(refusal([] { element_offset(plain_desc(4, 5), 0, -1); }), HasSubstr("n is -1"));
}

TEST(ColumnSumsBytes, EndWithTheLastSumTouched) {
  EXPECT_EQ(transform::column_sums_bytes(summed_desc(0, 3)), 12U);
  EXPECT_EQ(transform::column_sums_bytes(plain_desc(5, 3, data_type::s8)), 0U);
  const transform packer(summed_desc(5, 3));
  EXPECT_EQ(packer.column_sums_bytes(), 12U);
  EXPECT_EQ(packer.column_sums_bytes(transform_args{.window = {0, 4, 1, 2}}), 8U);
  EXPECT_EQ(packer.column_sums_bytes(transform_args{.window = {4, 4, 1, 2}}), 0U);
}

}  // namespace
}  // namespace tilepack::test
