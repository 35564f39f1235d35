// `tilepack bench` on a few small cases. No test looks at how long anything took.
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

class BenchCommand : public program_test {  // NOLINT(readability-identifier-naming): a suite's name
 protected:
  void SetUp() override {
    program_test::SetUp();
    if (describe_cpu().best == isa::reference) GTEST_SKIP() << "this CPU runs no generated code";
  }

  // The `isa` of each entry.
  static strings levels_in(const nlohmann::json& entries) {
    strings levels;
    for (const nlohmann::json& entry : entries) levels.push_back(entry.at("isa"));
    return levels;
  }
};

TEST_F(BenchCommand, TimesAProductAtEachLevelThatHasItsOwnKernel) {
  const outcome result = run({"bench", "--filter", "u8s8/16x16x16", "--json"});
  ASSERT_TRUE(succeeded(result));
  const auto report = nlohmann::json::parse(result.out);

  using enum isa;
  std::set<isa> selected;
  for (const isa ceiling : {avx2, avx2_vnni, avx512, avx512_vnni, avx512_bf16, amx}) {
    const packed_layout layout = gemm::preferred_layout(data_type::u8, data_type::s8, {ceiling});
    selected.insert(
        gemm({16, 16, 16, data_type::u8, layout, data_type::s32}, {ceiling}).selected_isa());
  }
  strings expected;
  for (const isa level : selected) expected.push_back(to_string(level));
  EXPECT_EQ(levels_in(report.at("products")), expected);
  EXPECT_EQ(report.at("products").at(0).at("operations"), 2 * 16 * 16 * 16);
  EXPECT_TRUE(report.at("products").at(0).at("peak_seconds").is_number());
  EXPECT_TRUE(report.at("packing").empty());
  EXPECT_EQ(report.at("cpu"), describe_cpu().name);
}

TEST_F(BenchCommand, PrintsAMarkdownTableUpToTheCeiling) {
  const outcome result = run({"bench", "--filter", "k_by_n/4x4", "--max-isa", "avx2"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, describe_cpu().name));
  EXPECT_TRUE(contains(result.out, " avx2 |\n| ---"));
  EXPECT_TRUE(contains(result.out, "-: |\n| tiny/bf16/k_by_n/4x4 "));
  EXPECT_TRUE(result.out.ends_with("%) |\n"));
}

TEST_F(BenchCommand, RefusesToTimeNothing) {
  EXPECT_TRUE(refused(run({"bench", "--filter", "f64"}), "is in no case's name"));
  EXPECT_TRUE(refused(run({"bench", "--max-isa", "reference"}), "no generated code to time"));
}

}  // namespace
}  // namespace tilepack::cli
