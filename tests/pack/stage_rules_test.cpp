// What the stages and the rarer layouts refuse, and the nearest descriptors that they accept.
#include <gmock/gmock.h>

#include <initializer_list>
#include <string>

#include "tests/support/random_stages.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* accepted = "(accepted)";

struct rule {
  const char* fields;
  const char* verdict;  // a part of the message
  status expected = status::invalid_argument;
};

// The constructor and `resolve` must agree.
std::string verdict_on(const transform_desc& desc, status expected) {
  std::string message = refusal([&] { transform(desc, {isa::reference}); }, expected);
  EXPECT_EQ(refusal([&] { resolve(desc); }, expected), message);
  return message;
}

void expect_rules(const std::string& shared_fields, std::initializer_list<rule> rules) {
  for (const rule& one : rules) {
    const std::string text = shared_fields + " " + one.fields;
    SCOPED_TRACE(text);
    EXPECT_THAT(verdict_on(parse_transform_desc(text), one.expected), HasSubstr(one.verdict));
  }
}

TEST(StageRules, AdmitOnlyTheManualsPairsOfTypes) {
  for (const data_type from : all_types) {
    for (const data_type to : all_types) {
      transform_desc desc{4, 4, {from}, {to}};
      SCOPED_TRACE(desc);
      const std::string refused =
          "dst.type is " + to_string(to) + ", but src.type is " + to_string(from);
      EXPECT_THAT(verdict_on(desc, status::unsupported),
                  StartsWith(is_convertible(from, to) ? accepted : refused));
      if (!is_convertible(from, to)) continue;
      EXPECT_THAT(refusal([&] { inverse(desc); }),
                  HasSubstr(is_lossless(from, to) ? accepted : "dst.type is " + to_string(to)));
      desc.scales = block_values{};
      EXPECT_THAT(verdict_on(desc, status::unsupported),
                  StartsWith(takes_scales(from, to) ? accepted : "scales is set"));
    }
  }
}

TEST(StageRules, OfScalesAndZeroPoints) {
  expect_rules(
      "k=8 n=6 src.type=f32",
      {{"scales.type=s8", "scales.type is s8"},
       {"scales.type=f8_e5m2", "scales.type is f8_e5m2"},
       {"zero_points.type=f8_e8m0", "zero_points.type is f8_e8m0"},
       {"zero_points.type=f4_e2m1", "zero_points.type is f4_e2m1"},
       {"zero_points.k=1 dst.type=f8_e4m3", "zero_points is set, but dst.type is f8_e4m3"},
       {"zero_points.k=1 dst.type=f8_e5m2", "zero_points is set, but dst.type is f8_e5m2"},
       {"zero_points.k=1 dst.type=f4_e2m1", "zero_points is set, but dst.type is f4_e2m1"},
       {"scales.k=0", "scales.k is 0"},
       {"zero_points.n=-3", "zero_points.n is -3"},
       {"scales.k=at_run_time", "scales.k is"},
       {"scales.ld=-5", "scales.ld is -5"},
       {"scales.k=4 scales.n=2 scales.ld=2", "scales.ld is 2, but a row has 3"},
       {"scales.k=4 scales.n=2 scales.ld=2 scales.transposed=true", accepted},
       {"scales.k=3 dst.type=s4", "scales.k is 3", status::unsupported},
       {"zero_points.n=5 dst.type=u4 dst.k_group=1", "zero_points.n is 5", status::unsupported},
       {"zero_points.n=5 dst.type=u4", accepted},
       {"scales.k=3 dst.type=s4 dst.k_group=1", accepted},
       {"scales.k=1 scales.n=2 dst.type=s4", accepted},
       {"scales.k=9223372036854775807", accepted},
       {"scales.k=1 scales.ld=1152921504606846976", "scales.ld is 11529", status::too_large}});
  expect_rules(
      "k=8 n=6 zero_points.type=s8",
      {{"src.type=u8 dst.type=s8", "zero_points is set, but src.type is u8", status::unsupported},
       {"src.type=s4", "zero_points is set, but src.type is s4", status::unsupported},
       {"src.type=u4 dst.type=s8", accepted}});
}

TEST(StageRules, OfBlocksOfK) {
  expect_rules(
      "k=10 n=4 src.type=bf16 dst.panel_width=2",
      {{"dst.k_block=0", "dst.k_block is 0"},
       {"dst.k_block=6 dst.k_align=4",
        "dst.k_block is 6, but must be a positive multiple of the k_align, 4"},
       {"dst.k_block=at_run_time", "dst.k_block is at_run_time"},
       {"dst.k_block=4 dst.k_block_stride=at_run_time", "dst.k_block_stride is at_run_time"},
       {"dst.k_block_stride=64", "dst.k_block_stride is 64, but there is no dst.k_block"},
       {"dst.k_block=4 dst.k_block_stride=15", "dst.k_block_stride is 15, but a block spans 16"},
       {"dst.k_block=4 dst.k_block_stride=16", accepted},
       {"dst.k_block=4 dst.k_block_stride=-9", "dst.k_block_stride is -9"},
       {"dst.ld=4 dst.panel_stride=4", accepted},
       {"dst.ld=4 dst.panel_stride=4 dst.k_block=4", "dst.panel_stride is 4"},
       {"dst.k_block=4611686018427387904", "dst.k_block is 46116", status::too_large},
       {"dst.k_block=4 dst.k_block_stride=2305843009213693952", "dst.k_block_stride is 23058",
        status::too_large}});
}

TEST(StageRules, OfInterleavedColumns) {
  expect_rules(
      "k=4 n=4 src.type=bf16",
      {{"dst.column_interleave=0", "dst.column_interleave is 0"},
       {"dst.column_interleave=automatic", "dst.column_interleave is -1"},
       {"dst.column_interleave=1024 dst.panel_width=2048", accepted},
       {"dst.column_interleave=2048 dst.panel_width=2048", "dst.column_interleave is 2048"},
       {"dst.column_interleave=2", "dst.column_interleave is 2, but dst.panel_width is"},
       {"dst.column_interleave=4 dst.panel_width=6",
        "dst.column_interleave is 4, but dst.panel_width is 6"},
       {"dst.column_interleave=2 dst.panel_width=6 dst.ld=5", "dst.ld is 5"},
       {"dst.column_interleave=2 dst.panel_width=6 dst.tail=narrowed", "dst.tail is narrowed"}});
}

TEST(StageRules, NeverLetHalfAByteBeWritten) {
  expect_rules("k=4 src.type=s4 dst.k_group=2",
               {{"n=3 src.ld=5 dst.ld=5", accepted},
                {"n=3 dst.panel_stride=13", accepted},
                {"n=3 dst.panel_width=2 dst.panel_stride=9", "dst.panel_stride is 9"},
                {"n=3 dst.k_block=2 dst.k_block_stride=7", "dst.k_block_stride is 7"}});
  expect_rules("k=4 src.type=s4 dst.k_group=1",
               {{"n=4", accepted},
                {"n=4 dst.ld=5", "dst.ld is 5"},
                {"n=6 dst.panel_width=3 dst.ld=4", "dst.panel_width is 3"},
                {"n=3 dst.panel_width=4", "n is 3"},
                {"n=3 dst.panel_width=4 dst.tail=zero_filled", accepted},
                {"n=4 dst.panel_width=4 dst.column_interleave=2", "dst.column_interleave is 2"}});
  expect_rules("src.type=s4 dst.type=s8 kind=unpack",
               {{"k=3 n=4", accepted},
                {"k=4 n=3", "n is 3"},
                {"k=3 n=4 src.order=n_by_k", "k is 3"},
                {"k=4 n=4 src.ld=5", "src.ld is 5"},
                {"k=4 n=6 dst.panel_width=3", "dst.panel_width is 3"},
                {"k=6 n=4 src.order=n_by_k dst.k_group=1 dst.k_block=3", "dst.k_block is 3"}});
}

TEST(StageRules, OfSums) {
  expect_rules("k=4 n=4 src.type=s8",
               {{"sums_factor=128", "sums_factor is 128"},
                {"sums_at=before_data", "sums_at is before_data"},
                {"column_sums=true dst.type=bf16", "dst.type is bf16", status::unsupported},
                {"column_sums=true sums_at=before_data dst.k_block=4", accepted}});
  expect_rules("k=4 n=4 src.type=s8 column_sums=true sums_at=after_each_panel",
               {{"dst.k_block=4", "sums_at is after_each_panel, but dst.k_block is 4"},
                {"dst.panel_stride=32", accepted},
                {"dst.panel_stride=31", "dst.panel_stride is 31, but a panel and its sums span 32"},
                {"dst.panel_width=2305843009213693952 dst.ld=4", "dst.panel_width is 23058",
                 status::too_large}});
  expect_rules("k=1 src.type=s8 dst.k_group=1 column_sums=true sums_at=before_data",
               {{"n=2000000000000000000", "n is 2000000000000000000", status::too_large}});
}

TEST(StageRules, LeaveOverlapsToTheCallThatGivesTheInnerStride) {
  expect_rules("k=128 n=16 src.type=bf16 dst.panel_width=64 dst.k_block=32 dst.k_block_stride=512",
               {{"dst.ld=at_run_time", accepted}, {"dst.ld=64", "dst.k_block_stride is 512"}});
}

TEST(StageRules, LeaveToTheCallWhatSuitsOneRowOrColumnOfNibbles) {
  expect_rules("k=at_run_time n=at_run_time src.type=s4",
               {{"dst.k_group=4 dst.panel_width=42 dst.ld=1", accepted},
                {"src.ld=1", accepted},
                {"src.ld=1 dst.k_group=1", accepted},
                {"src.ld=1 dst.k_group=1 src.order=n_by_k", accepted},
                {"src.ld=9223372036854775807", accepted},
                {"src.ld=1 kind=unpack", accepted},
                {"dst.ld=0", "dst.ld is 0"},
                {"dst.k_group=1 dst.ld=1", "dst.ld is 1"}});
  expect_rules("k=at_run_time n=at_run_time src.type=f32 dst.type=s4",
               {{"scales.k=1 scales.n=1 scales.ld=1", accepted}});
}

TEST(StageRules, OfGathering) {
  expect_rules(
      "n=4 src.type=f32 gather=s32",
      {{"k=1 src.ld=3", "src.ld is 3"},
       {"k=4 scales.transposed=true", "scales.transposed is true", status::unsupported},
       {"k=4 zero_points.transposed=true", "zero_points.transposed is true", status::unsupported}});
  expect_rules("n=1 src.type=s8 gather=s64",
               {{"k=2305843009213693952", "k is 23058", status::too_large}});
}

TEST(StageRules, OfAPackedSource) {
  expect_rules("k=4 n=4 src.type=f32 dst.type=s8 kind=convert_packed",
               {{"src.ld=4", "src.ld is 4, but kind is convert_packed"},
                {"gather=s32", "gather is s32, but kind is convert_packed"},
                {"column_sums=true", accepted},
                {"column_sums=true sums_at=before_data",
                 "sums_at is before_data, but kind is convert_packed"},
                {"dst.panel_width=2 dst.panel_stride=4611686018427387904",
                 "dst.panel_stride is 46116", status::too_large}});
}

TEST(StageRules, KeepGroupsOfAPackedSourceOnWholeBytes) {
  expect_rules("k=4 n=3 src.type=s4 dst.type=s8 kind=convert_packed",
               {{"dst.panel_width=2 dst.panel_stride=9", "dst.panel_stride is 9"},
                {"dst.panel_width=2 dst.panel_stride=9 dst.k_group=1", accepted},
                {"dst.k_group=2 dst.k_block=2 dst.k_block_stride=7", "dst.k_block_stride is 7"}});
}

TEST(StageRules, OfUnpacking) {
  expect_rules("k=4 n=4 src.type=s8 dst.type=f32 kind=unpack",
               {{"scales.type=f32", "kind is unpack, but scales is set"},
                {"zero_points.type=s8", "kind is unpack, but zero_points is set"}});
  EXPECT_THAT(
      refusal([] { inverse(parse_transform_desc("k=4 n=4 src.type=s8 kind=convert_packed")); },
              status::unsupported),
      StartsWith("kind is convert_packed"));
}

TEST(StageRules, LeaveTheSizeOfAGatheredBufferToTheCall) {
  const transform_desc desc = parse_transform_desc("k=4 n=4 src.type=s8 gather=s32");
  EXPECT_EQ(transform::required_bytes(desc), 16);
  EXPECT_THAT(refusal([&] { transform::source_bytes(desc); }), HasSubstr("source_rows"));
  EXPECT_EQ(transform::source_bytes(inverse(desc)), 16);
  EXPECT_THAT(refusal([&] { transform::required_bytes(inverse(desc)); }), HasSubstr("source_rows"));
}

}  // namespace
}  // namespace tilepack::test
