// Descriptors as values, and as text.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "src/core/names.hpp"
#include "tests/support/random_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

TEST(Descriptor, EveryFieldCountsInEqualityHashAndText) {
  const transform_desc base = plain_desc(4, 4);
  std::vector<transform_desc> changed(22, base);
  changed[0].k = 5;
  changed[1].n = 5;
  changed[2].src.type = data_type::f16;
  changed[3].src.order = source_order::n_by_k;
  changed[4].src.ld = 4;
  changed[5].dst.type = data_type::f16;
  changed[6].dst.k_group = 2;
  changed[7].dst.panel_width = 4;
  changed[8].dst.ld = 4;
  changed[9].dst.panel_stride = 16;
  changed[10].dst.k_align = 2;
  changed[11].dst.tail = column_tail::narrowed;
  changed[12].src.nibbles = nibble_order::high_first;
  changed[13].dst.nibbles = nibble_order::high_first;
  changed[14].dst.k_block = 4;
  changed[15].dst.last_block = block_tail::full_stride;
  changed[16].dst.k_block_stride = 4;
  changed[17].dst.column_interleave = 4;
  changed[18].sums_factor = -4;
  changed[19].sums_at = sums_place::before_data;
  changed[20].gather = index_type::s64;
  changed[21].kind = transform_kind::convert_packed;
  constexpr data_type f32 = data_type::f32;
  for (const block_values& values : std::vector<block_values>{{f32},
                                                              {data_type::f16},
                                                              {f32, 4},
                                                              {f32, automatic, 4},
                                                              {.transposed = true},
                                                              {.ld = 4}}) {
    changed.emplace_back(base).scales = values;
    changed.emplace_back(base).zero_points = values;
  }

  const std::hash<transform_desc> hash;
  std::unordered_set<std::size_t> hashes{hash(base), hash(plain_desc(4, 4))};
  EXPECT_EQ(base, plain_desc(4, 4));
  for (const transform_desc& desc : changed) {
    EXPECT_NE(desc, base);
    EXPECT_EQ(std::count(changed.begin(), changed.end(), desc), 1) << desc;
    EXPECT_EQ(parse_transform_desc(to_string(desc)), desc);
    hashes.insert(hash(desc));
  }
  EXPECT_EQ(hashes.size(), changed.size() + 1);
}

TEST(Descriptor, PrintsEveryField) {
  transform_desc desc = plain_desc(at_run_time, 1000, data_type::u8, source_order::n_by_k);
  desc.dst.panel_width = 32;
  EXPECT_EQ(testing::PrintToString(desc),
            "k=at_run_time n=1000 src.type=u8 src.order=n_by_k src.ld=automatic dst.type=u8 "
            "dst.k_group=automatic dst.panel_width=32 dst.ld=automatic dst.panel_stride=automatic "
            "dst.k_align=automatic dst.tail=untouched");
}

TEST(Descriptor, PrintsTheFieldsOfStagesThatItUses) {
  transform_desc desc = plain_desc(4, 4, data_type::f4_e2m1);
  desc.scales = block_values{data_type::f8_e8m0, 32, 1};
  desc.gather = index_type::s32;
  EXPECT_THAT(to_string(desc),
              testing::EndsWith(
                  " dst.tail=untouched scales.type=f8_e8m0 scales.k=32 scales.n=1 gather=s32"));
}

TEST(Descriptor, OfAnyValidCallSurvivesPrintingAndParsing) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const transform_desc desc = case_source(seed).any_staged_case(1000).desc_to_create();
    const transform_desc parsed = parse_transform_desc(to_string(desc));
    ASSERT_EQ(parsed, desc) << "seed " << seed;
    ASSERT_EQ(std::hash<transform_desc>{}(parsed), std::hash<transform_desc>{}(desc)) << desc;
  }
}

TEST(Descriptor, ParsesAsPeopleTypeIt) {
  transform_desc expected = plain_desc(at_run_time, 10);
  expected.dst.ld = -7;
  EXPECT_EQ(parse_transform_desc(" N=010\tsrc.type=BF16\r\n  k=At_Run_Time dst.ld=-7\n"), expected);
}

TEST(Descriptor, SaysWhyTextCannotBeRead) {
  const auto verdict = [](const char* text) {
    return refusal([&] { parse_transform_desc(text); });
  };
  using testing::StartsWith;
  EXPECT_EQ(verdict("k=1 src.type=s8"), "the descriptor lacks n; give k, n and src.type");
  EXPECT_THAT(verdict("k=1 n 2"), StartsWith("'n' is not a field=value pair"));
  EXPECT_THAT(verdict("k=1 k=2"), StartsWith("k is given twice"));
  EXPECT_THAT(verdict("k=1 n=1 src.type=s8 ld=2"),
              StartsWith("'ld' is not a field; use k, n, src."));
  EXPECT_THAT(verdict("k=1,"), StartsWith("k: '1,' is not a 64-bit whole number"));
  EXPECT_THAT(verdict("n=9223372036854775808"), StartsWith("n: '9223372036854775808' is not"));
  EXPECT_THAT(verdict("dst.type=f64"), StartsWith("dst.type: 'f64' is not a data type"));
  EXPECT_THAT(verdict("gather=u16"), StartsWith("gather: 'u16' is not"));
  EXPECT_THAT(verdict("sums_factor=2147483648"), StartsWith("sums_factor: '2147483648' is not"));
}

TEST(Names, ParseBackToTheirValues) {
  for (const auto& row : data_types) {
    EXPECT_EQ(parse_data_type(to_string(row.value)), row.value);
  }
  for (const auto& row : isa_levels) EXPECT_EQ(parse_isa(to_string(row.value)), row.value);
}

TEST(Names, AreTakenInAnyLetterCase) {
  EXPECT_EQ(parse_data_type("BF16"), data_type::bf16);
  EXPECT_EQ(parse_source_order("N_by_K"), source_order::n_by_k);
  EXPECT_EQ(parse_column_tail("Zero_Filled"), column_tail::zero_filled);
}

TEST(Names, AnUnknownOneListsTheValidOnes) {
  EXPECT_EQ(refusal([] { parse_source_order("rows"); }),
            "'rows' is not a source order; use one of k_by_n, n_by_k");
}

TEST(ColumnSumsField, IsPartOfTheDescriptorsValueAndText) {
  const transform_desc with = summed_desc(5, 3);
  const transform_desc without = plain_desc(5, 3, data_type::s8);
  EXPECT_NE(with, without);
  EXPECT_NE(std::hash<transform_desc>{}(with), std::hash<transform_desc>{}(without));
  EXPECT_THAT(to_string(with), testing::EndsWith(" column_sums=true"));
  EXPECT_THAT(to_string(without), testing::Not(testing::HasSubstr("column_sums")));
  EXPECT_EQ(parse_transform_desc(to_string(with)), with);
  EXPECT_EQ(parse_transform_desc("k=5 n=3 src.type=s8 column_sums=False"), without);
  EXPECT_EQ(refusal([] { parse_transform_desc("column_sums=2"); }),
            "column_sums: '2' is not true or false");
}

}  // namespace
}  // namespace tilepack::test
