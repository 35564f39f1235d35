// What `tilepack verify` checks, prints and refuses. tests/cache runs it on wrong kernels.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

class Verify : public program_test {  // NOLINT(readability-identifier-naming): a suite's name
 protected:
  void SetUp() override {
    program_test::SetUp();
    if (describe_cpu().best == isa::reference) GTEST_SKIP() << "this CPU runs no generated code";
  }

  outcome verify_alone(const std::string& desc) const {
    return run({"verify", "--max-isa", "avx2", "--desc", desc});
  }
};

TEST_F(Verify, SweepsTransformsAndProducts) {
  const outcome sweep = run({"verify", "--seed", "7", "--cases", "80", "--max-isa", "avx2"});
  EXPECT_TRUE(succeeded(sweep));
  EXPECT_TRUE(contains(sweep.out, "avx2: 81 descriptors match the reference\navx2: "));
  EXPECT_TRUE(sweep.out.ends_with(" products match the reference\n")) << sweep.out;
}

TEST_F(Verify, MultipliesAtEachLevelOfTheCpuAndNoOther) {
  const auto report = nlohmann::json::parse(run({"verify", "--cases", "1", "--json"}).out);
  const std::vector<cpu_feature> features = describe_cpu().features;
  for (const auto& needs : std::map<std::string, std::string>{{"avx2", "avx2"},
                                                              {"avx2_vnni", "avx_vnni"},
                                                              {"avx512", "avx512bw"},
                                                              {"avx512_vnni", "avx512_vnni"},
                                                              {"avx512_bf16", "avx512_bf16"},
                                                              {"amx", "amx_int8"}}) {
    const bool has = std::any_of(features.begin(), features.end(), [&](const cpu_feature& each) {
      return each.name == needs.second && each.present;
    });
    const nlohmann::json::json_pointer products("/matched/" + needs.first + "/products");
    EXPECT_EQ(report.value(products, 0) > 0,
              has && (needs.first != "amx" || why_no_amx() == nullptr))
        << needs.first << " in " << report;
  }
}

TEST_F(Verify, NamesOnlyTheLevelsThatTheEnvironmentAllows) {
  EXPECT_EQ(
      run_in_shell("TILEPACK_MAX_ISA=avx2 tilepack verify --json --desc 'k=3 n=5 src.type=u8'").out,
      R"({"descriptors":1,"failed":0,"failures":[],"isas":["avx2"],)"
      R"("matched":{"avx2":{"descriptors":1,"products":0}},"products":0,"why_no_amx":null})"
      "\n");
}

TEST_F(Verify, ChecksOneTransformWithAnyStages) {
  for (const std::string stages :
       {"src.type=u8", "src.type=f8_e4m3 dst.type=bf16 gather=s64 scales.type=f32 scales.k=1",
        "src.type=u8 dst.type=s8 dst.k_block=16 column_sums=true",
        "src.type=bf16 dst.type=s4 dst.scales.k=32",
        "src.type=u4 dst.type=f16 kind=convert_packed zero_points.type=u4 zero_points.n=1",
        "src.type=s4 dst.panel_width=8 dst.column_interleave=2 gather=s32 kind=unpack"}) {
    const outcome result = verify_alone("k=37 n=22 " + stages);
    EXPECT_TRUE(succeeded(result)) << stages;
    EXPECT_EQ(result.out, "avx2: 1 descriptor matches the reference\n");
  }
}

TEST_F(Verify, ChecksOneProduct) {
  EXPECT_EQ(verify_alone("m=3 k=37 n=22 a_type=u8 dst.type=s8 output.bias=s32").out,
            "avx2: 1 product matches the reference\n");
  EXPECT_TRUE(refused(verify_alone("m=3 k=37 n=22 dst.type=f32 lda=4"), "lda is 4"));
}

TEST_F(Verify, RefusesWhatItCannotCheck) {
  EXPECT_TRUE(refused(verify_alone("k=3 n=5 src.type=u8 dst.ld=4"), "dst.ld is 4"));
  EXPECT_TRUE(refused(verify_alone("k=99999 n=99999 src.type=u8"), "at most"));
  EXPECT_TRUE(refused(verify_alone("k=at_run_time n=5 src.type=u8"), "give a number"));
  EXPECT_TRUE(refused(verify_alone("k=3"), "lacks n", 2));
  EXPECT_TRUE(refused(run({"verify", "--max-isa", "reference"}), "nothing to verify"));
  EXPECT_TRUE(refused(run({"verify", "--cases", "0"}), "--cases", 2));
}

}  // namespace
}  // namespace tilepack::cli
