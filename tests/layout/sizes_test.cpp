// The arithmetic that callers size their buffers with.
#include <gmock/gmock.h>

#include <limits>
#include <tuple>

#include "tests/support/pack_case.hpp"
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

TEST(Sizes, AreZeroForAnEmptyMatrixWhateverItsStrides) {
  for (const dim stride : {dim{0}, dim{-7}, std::numeric_limits<dim>::max()}) {
    for (transform_desc desc : {plain_desc(0, 9), plain_desc(9, 0), plain_desc(0, 0)}) {
      desc.src.ld = desc.dst.ld = desc.dst.panel_stride = stride;
      EXPECT_EQ(source_required_padded(desc), std::tuple(0, 0, 0)) << desc;
    }
  }
}

TEST(Sizes, ReachFarPast32Bits) {
  EXPECT_EQ(transform::required_bytes(plain_desc(dim{1} << 31, dim{1} << 30)), 1ULL << 62);
}

TEST(Resolve, FillsInEveryAutomaticField) {
  EXPECT_EQ(resolve(plain_desc(5, 7, data_type::s8)),
            (packed_layout{data_type::s8, 4, 7, 7, 56, 4}));
  transform_desc desc = plain_desc(33, 100);
  desc.dst.panel_width = 32;
  desc.dst.k_align = 32;
  EXPECT_EQ(resolve(desc), (packed_layout{data_type::bf16, 2, 32, 32, 2048, 32}));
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

TEST(ElementOffset, RefusesAnElementOutsideTheMatrix) {
  EXPECT_THAT(refusal([] { element_offset(plain_desc(4, 5), 4, 0); }), HasSubstr("k is 4"));
  EXPECT_THAT(refusal([] { element_offset(plain_desc(4, 5), 0, -1); }), HasSubstr("n is -1"));
}

}  // namespace
}  // namespace tilepack::test
