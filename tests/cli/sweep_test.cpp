// The sweep keeps only the variations that the library accepts, so one could vanish unnoticed.
#include "src/cli/sweep.hpp"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "src/cli/product_sweep.hpp"
#include "src/cli/verify_command.hpp"

namespace tilepack::cli {
namespace {

TEST(Sweep, VisitsEveryFeatureOften) {
  std::map<std::string, int> visits;
  for_each_in_sweep(1, default_verify_cases, [&](const transform_desc& desc) {
    const std::string text = to_string(desc).append(" ");
    for (const char* feature : {" dst.k_group=1 ",
                                " dst.k_group=16 ",
                                " src.type=s4 ",
                                " dst.type=f4_e2m1 ",
                                "nibbles=high_first ",
                                " scales.type=",
                                " zero_points.type=",
                                " column_sums=true ",
                                " dst.sums_at=after_each_panel ",
                                " dst.sums_at=before_data ",
                                " gather=s32 ",
                                " gather=s64 ",
                                " dst.k_block=",
                                " dst.last_block=full_stride ",
                                " dst.column_interleave=",
                                " kind=unpack ",
                                " kind=convert_packed ",
                                " dst.scales.k=32 ",
                                " dst.scales.zero_points=true ",
                                " src.format=",
                                " kind=look_up "}) {
      visits[feature] += text.find(feature) == std::string::npos ? 0 : 1;
    }
    const bool packs_scales = desc.dst.scales && desc.kind == transform_kind::pack &&
                              desc.src.format == source_format::plain;
    visits["finding scales"] += packs_scales && !desc.scales ? 1 : 0;
    visits["keeping scales"] += packs_scales && desc.scales ? 1 : 0;
    visits["real values"] += desc.dst.scales && desc.kind == transform_kind::unpack ? 1 : 0;
    visits["conversion"] += desc.src.type == desc.dst.type ? 0 : 1;
  });
  for (const auto& [feature, count] : visits) EXPECT_GE(count, 5) << feature;
}

// A failure is repeated from its text.
TEST(Sweep, EachProductComesBackFromItsText) {
  std::set<std::string> texts;
  for_each_product(1, [&](const any_desc& desc) {
    const std::string text = text_of(desc);
    EXPECT_TRUE(texts.insert(text).second) << "two products are written as " << text;
    EXPECT_EQ(parse_any_desc(text).index(), desc.index());
    EXPECT_EQ(text_of(parse_any_desc(text)), text);
  });
  EXPECT_GE(texts.size(), 50U);
}

// So a pair of types that the library learns cannot be forgotten.
TEST(Sweep, ItsFirstTenthMultipliesEveryPairOfTypesThatTheLibraryTakes) {
  constexpr data_type any_float = data_type::f32;  // A B with scales is read apart from A.
  std::set<std::pair<data_type, data_type>> swept;
  for_each_product(0.1, [&](const any_desc& desc) {
    const auto& product = std::get<gemm_desc>(desc);
    swept.emplace(product.b.scales ? any_float : product.a_type, product.b.type);
  });
  constexpr int type_count = static_cast<int>(data_type::f8_e8m0) + 1;
  for (int pair = 0; pair < type_count * type_count; ++pair) {
    const auto a = static_cast<data_type>(pair / type_count);
    const auto b = static_cast<data_type>(pair % type_count);
    bool has_scales = false;
    try {
      has_scales = gemm::preferred_layout(a, b).scales.has_value();
    } catch (const error&) {
      EXPECT_FALSE(swept.contains({a, b})) << a << " x " << b;
      continue;
    }
    EXPECT_TRUE(swept.contains({has_scales ? any_float : a, b})) << a << " x " << b;
  }
}

}  // namespace
}  // namespace tilepack::cli
