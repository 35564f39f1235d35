// The stages and the rarer layouts, with every byte worked out from the manual. `x` marks a byte
// that must keep its old value.
#include <gmock/gmock.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "tests/support/elements.hpp"

namespace tilepack::test {
namespace {

using bytes = std::vector<std::uint8_t>;
using floats = std::vector<float>;

constexpr std::uint8_t x = 0xEE;

template <class Element>
bytes packed(const std::string& text, const std::vector<Element>& src, transform_args args = {}) {
  const transform_desc desc = parse_transform_desc(text);
  bytes dst(transform(desc, {isa::reference}).required_bytes(args), x);
  args.src = src.data();
  args.dst = dst.data();
  reference::pack(desc, args);
  return dst;
}

// Of a source that holds the bytes 1, 2, 3 and so on.
bytes counted(const std::string& text, const transform_args& args = {}) {
  return packed("src.type=u8 " + text, counting<std::uint8_t>(16), args);
}

floats as_f32(const std::string& text, const bytes& src, const transform_args& args) {
  const bytes dst = packed("dst.type=f32 " + text, src, args);
  floats values(dst.size() / 4);
  std::memcpy(values.data(), dst.data(), dst.size());
  return values;
}

TEST(Reference, TakesAnyGroupForAnyType) {
  EXPECT_EQ(counted("k=3 n=2 dst.k_group=1"), (bytes{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(counted("k=3 n=2 dst.k_group=2"), (bytes{1, 3, 2, 4, 5, 0, 6, 0}));
  EXPECT_EQ(counted("k=3 n=2 dst.k_group=8"),
            (bytes{1, 3, 5, 0, 0, 0, 0, 0, 2, 4, 6, 0, 0, 0, 0, 0}));
  EXPECT_EQ(packed("k=2 n=2 src.type=f32 dst.k_group=2", counting<std::uint32_t>(4)),
            (bytes{1, 0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0}));
}

TEST(Reference, PairsNibblesInEitherOrderFromRowsThatStartInMidByte) {
  const bytes src{0x21, 0x43, 0x65};
  const std::string desc = "k=2 n=3 src.type=u4 dst.k_group=2 ";
  EXPECT_EQ(packed(desc, src), (bytes{0x41, 0x52, 0x63}));
  EXPECT_EQ(packed(desc + "dst.nibbles=high_first", src), (bytes{0x14, 0x25, 0x36}));
  EXPECT_EQ(packed(desc + "src.nibbles=high_first", src), (bytes{0x32, 0x61, 0x54}));
}

TEST(Reference, CompletesAByteOfNibblesWithPadding) {
  const bytes src{0x21, 0x43, 0x65};
  EXPECT_EQ(packed("k=3 n=1 src.type=s4", src), (bytes{0x21, 0x03, 0, 0}));
  EXPECT_EQ(packed("k=2 n=3 src.type=s4 dst.k_group=1 dst.panel_width=4 dst.tail=zero_filled", src),
            (bytes{0x21, 0x03, 0x54, 0x06}));
}

TEST(Reference, OrdersPanelsWithinBlocksOfK) {
  const std::string blocks = "k=3 dst.k_group=1 dst.k_block=2 ";
  EXPECT_EQ(counted(blocks + "n=2 dst.panel_width=1"), (bytes{1, 3, 2, 4, 5, 6}));
  EXPECT_EQ(counted(blocks + "n=2 dst.panel_width=1 dst.last_block=full_stride"),
            (bytes{1, 3, 2, 4, 5, x, 6}));
  EXPECT_EQ(counted(blocks + "n=2 dst.panel_width=1 dst.k_align=2"),
            (bytes{1, 3, 2, 4, 5, 0, 6, 0}));
  const std::string narrowed = blocks + "n=3 dst.panel_width=2 dst.tail=narrowed ";
  EXPECT_EQ(counted(narrowed), (bytes{1, 2, 4, 5, 3, 6, 7, 8, 9}));
  EXPECT_EQ(counted(narrowed + "dst.k_block_stride=8"), (bytes{1, 2, 4, 5, 3, 6, x, x, 7, 8, 9}));
}

TEST(Reference, LetsRunsOfColumnsTakeTurns) {
  const std::string runs = "k=1 dst.k_group=1 dst.panel_width=6 dst.column_interleave=2 ";
  EXPECT_EQ(counted(runs + "n=6"), (bytes{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(counted(runs + "n=4"), (bytes{1, 4, 2, x, 3}));
  EXPECT_EQ(counted(runs + "n=4 dst.tail=zero_filled"), (bytes{1, 4, 2, 0, 3, 0}));
}

TEST(Reference, PutsSumsTimesTheirFactorAfterEachPanel) {
  const auto with_tail = [](const std::string& tail) {
    return packed(
        "k=2 n=3 src.type=s8 dst.k_group=2 dst.panel_width=2 column_sums=true sums_factor=128 "
        "sums_at=after_each_panel dst.tail=" +
            tail,
        bytes{1, 2, 3, 4, 5, 250});
  };
  // The sums are 5, 7 and -3.
  // clang-format off
  EXPECT_EQ(with_tail("untouched"),   (bytes{1, 4, 2, 5,    128, 2, 0, 0,        128, 3, 0, 0,
                                             3, 250, x, x,  128, 254, 255, 255}));
  EXPECT_EQ(with_tail("zero_filled"), (bytes{1, 4, 2, 5,    128, 2, 0, 0,        128, 3, 0, 0,
                                             3, 250, 0, 0,  128, 254, 255, 255,  0, 0, 0, 0}));
  EXPECT_EQ(with_tail("narrowed"),    (bytes{1, 4, 2, 5,    128, 2, 0, 0,        128, 3, 0, 0,
                                             3, 250,        128, 254, 255, 255}));
  // clang-format on
}

TEST(Reference, SumsAfterTheSignFlipAndBeforeTheData) {
  const std::string desc =
      "k=2 n=2 src.type=u8 dst.type=s8 dst.k_group=2 column_sums=true sums_at=before_data ";
  const bytes src{129, 0, 130, 255};
  EXPECT_EQ(packed(desc, src), (bytes{3, 0, 0, 0, 255, 255, 255, 255, 1, 2, 128, 127}));
  EXPECT_EQ(packed(desc + "dst.panel_width=3 dst.tail=zero_filled", src),
            (bytes{3, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0, 1, 2, 128, 127, 0, 0}));
  // A later window adds 2 and 127 to what is there.
  EXPECT_EQ(packed(desc, src, {.window = {.k_begin = 1}}),
            (bytes{0xF0, x, x, x, 0x6D, 0xEF, x, x, x, 2, x, 127}));
}

TEST(Reference, QuantisesByDividingRoundingAndThenAddingTheZeroPoint) {
  const float scale = 2;
  const std::int8_t zero_point = 1;
  const transform_args args{.scales = &scale, .zero_points = &zero_point};
  const std::string desc = "src.type=f32 dst.type=s8 scales.type=f32 zero_points.type=s8 ";
  EXPECT_EQ(packed(desc + "k=4 n=1", floats{5, 7, -300, 1000}, args), (bytes{3, 5, 128, 127}));
  EXPECT_EQ(packed(desc + "k=1 n=1", floats{0}, args), (bytes{1, 0, 0, 0}));
}

TEST(Reference, DequantisesBySubtractingTheZeroPointAndThenScaling) {
  const floats by_column{0.5, 4};
  const bytes by_row{0x81};
  EXPECT_EQ(as_f32("k=2 n=2 src.type=u4 scales.n=1 zero_points.type=u4 zero_points.k=1",
                   {0x21, 0x43}, {.scales = by_column.data(), .zero_points = by_row.data()}),
            (floats{0, 4, -2.5, -16}));
}

TEST(Reference, ReadsScalesInTheSourcesOrderUnlessTransposed) {
  const floats scales{1, 2, 3, 4, 5};
  const auto of_ones = [&](const std::string& fields) {
    return as_f32("k=2 n=3 src.type=s8 scales.k=1 scales.n=2 " + fields, bytes(6, 1),
                  {.scales = scales.data()});
  };
  EXPECT_EQ(of_ones(""), (floats{1, 1, 2, 3, 3, 4}));
  EXPECT_EQ(of_ones("src.order=n_by_k"), (floats{1, 1, 3, 2, 2, 4}));
  EXPECT_EQ(of_ones("scales.transposed=true scales.ld=3"), (floats{1, 1, 4, 2, 2, 5}));
}

TEST(Reference, ScalesMxfp4ByPowersOfTwo) {
  const bytes exponents{128, 126};
  // The columns hold 0.5 and 6, and -1 and 1.5.
  EXPECT_EQ(
      as_f32("k=2 n=2 src.type=f4_e2m1 src.order=n_by_k scales.type=f8_e8m0 scales.k=32 scales.n=1",
             {0x71, 0x3A}, {.scales = exponents.data()}),
      (floats{1, -0.5, 12, 0.75}));
}

TEST(Reference, GathersStoredRowsWithTheirOwnScales) {
  const std::vector<std::int64_t> indices{2, 0, 2};
  const floats scales{10, 20, 30};
  transform_args args{.indices = indices.data(), .source_rows = 3};
  EXPECT_EQ(counted("k=3 n=2 dst.k_group=1 gather=s64", args), (bytes{5, 6, 1, 2, 5, 6}));
  EXPECT_EQ(counted("k=2 n=3 dst.k_group=1 gather=s64 src.order=n_by_k", args),
            (bytes{5, 1, 5, 6, 2, 6}));
  args.scales = scales.data();
  EXPECT_EQ(as_f32("k=2 n=1 src.type=s8 gather=s64 scales.k=1", {1, 2, 3}, args), (floats{90, 10}));
}

TEST(Reference, WritesOnlyAWindowsOwnPartOfAGroup) {
  EXPECT_EQ(counted("k=3 n=2", {.window = {1, 2}}), (bytes{x, 3, x, x, x, 4}));
  EXPECT_EQ(counted("k=3 n=2", {.window = {2, 3}}), (bytes{x, x, 5, 0, x, x, 6, 0}));
  EXPECT_EQ(counted("k=3 n=2", {.window = {1, 3, 1, 2}, .plain_is_window = true}),
            (bytes{x, x, x, x, x, 1, 2, 0}));
}

TEST(Reference, UnpacksAndScatters) {
  EXPECT_EQ(counted("k=3 n=2 dst.k_group=2 src.ld=3 kind=unpack"), (bytes{1, 3, x, 2, 4, x, 5, 7}));
  EXPECT_EQ(counted("k=2 n=2 dst.k_group=2 dst.type=s8 kind=unpack"), (bytes{129, 131, 130, 132}));
  EXPECT_EQ(counted("k=2 n=1 column_sums=true sums_at=before_data kind=unpack"), (bytes{5, 6}));
  const std::vector<std::int32_t> indices{2, 0};
  EXPECT_EQ(counted("k=2 n=2 dst.k_group=2 kind=unpack gather=s32",
                    {.indices = indices.data(), .source_rows = 3}),
            (bytes{2, 4, x, x, 1, 3}));
}

TEST(Reference, ConvertsAPackedSourceButNotItsPadding) {
  // 1, padding that is a NaN, and -2.
  EXPECT_EQ(
      packed("k=1 n=2 src.type=f8_e4m3 dst.type=bf16 kind=convert_packed", bytes{0x38, 0x7F, 0xC0}),
      (bytes{0x80, 0x3F, 0, 0, 0x00, 0xC0, 0, 0}));
}

}  // namespace
}  // namespace tilepack::test
