// What `tilepack explain` prints and dumps, and what it refuses.
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

class Explain : public program_test {  // NOLINT(readability-identifier-naming): a suite's name
 protected:
  outcome explain(const std::string& flags) const {
    return run_in_shell("tilepack explain " + flags);
  }
};

TEST_F(Explain, DrawsElementsZerosAndWhatIsLeftAlone) {
  const outcome result = explain("--k 3 --n 3 --type BFloat16 --panel-width 2 --ld 3");
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(
      result.out, "dst.type=bf16 dst.k_group=2 dst.panel_width=2 dst.ld=3 dst.panel_stride=12"));
  EXPECT_TRUE(contains(result.out, "required_bytes              40 "));
  EXPECT_TRUE(contains(result.out,
                       "  byte  0 | 0,0 1,0 0,1 1,1   .   .\n"
                       "  byte 12 | 2,0   0 2,1   0   .   .\n"
                       "  byte 24 | 0,2 1,2   .   .   .   .\n"
                       "  byte 36 | 2,2   0   .   .   .   .\n"));
}

TEST_F(Explain, DrawsTheRecordsOfALayoutWithScales) {
  const outcome result =
      explain("--k 33 --n 2 --ld 3 --src-type f32 --type u8 --group-zero-points");
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out,
                       "  byte 108 | 2 bytes left alone\n"
                       "  byte 110 | s32,0 s32,1     .\n"
                       "  byte 116 | z32,0 z32,1     .\n"
                       "  byte 119 |  s0,0  s0,1     .\n"
                       "  byte 125 |  z0,0  z0,1     .\n"));
}

TEST_F(Explain, ShowsTheMasksOfTheTailsOnAnyCpu) {
  const std::string tail = "--k 2 --n 7 --type bf16 --isa ";
  EXPECT_TRUE(contains(explain(tail + "AVX-512").out,
                       "2 x 7: loads mask 0x7f (7 x 2); stores mask 0x7f (7 x 4)\n"));
  EXPECT_TRUE(contains(explain(tail + "avx2").out,
                       "  pass 0, 2 x 4: loads 8; stores 16\n"
                       "  pass 0, 2 x 2: loads 4; stores 8\n"
                       "  pass 0, 2 x 1: loads 2; stores 4\n"));
  EXPECT_TRUE(contains(explain("--k at_run_time --n at_run_time --type f32 --isa avx512").out,
                       "mask up to 0x"));
}

TEST_F(Explain, AnyLevelsKernelIsTheOneThatWouldRun) {
  for (const char* fields :
       {"k=33 n=17", "k=at_run_time n=5", "k=4096 n=4099 dst.panel_width=32",
        "k=64 n=64 dst.type=s4 scales.type=f16 scales.k=4 scales.n=6 gather=s64"}) {
    const transform packer(parse_transform_desc(std::string(fields) + " src.type=bf16"));
    EXPECT_EQ(transform::inspect(packer.desc(), packer.selected_isa()).code, packer.inspect().code)
        << fields;
  }
}

TEST_F(Explain, DumpsAKernelThatThePrintedCommandReads) {
  const outcome result = explain("--k 2 --n 7 --type bf16 --isa avx512 --dump \"-it's a $((1))\"");
  ASSERT_TRUE(succeeded(result));
  const auto code =
      transform::inspect(parse_transform_desc("k=2 n=7 src.type=bf16"), isa::avx512).code;
  EXPECT_EQ(read_file("-it's a 1"), std::string(code.begin(), code.end()));
  if (run_in_shell("command -v objdump").exit_status != 0)
    GTEST_SKIP() << "objdump is not installed";
  const outcome listing = run_in_shell(result.out.substr(result.out.find("objdump")));
  EXPECT_TRUE(succeeded(listing));
  for (const char* part : {"endbr64", "eax,0x7f\n", "vmovdqu16", "ret"})
    EXPECT_TRUE(contains(listing.out, part));
}

TEST_F(Explain, RunTimeFieldsTakeTheirValuesFromACall) {
  const std::string growing = "--k at_run_time --n 4 --type f32";
  EXPECT_TRUE(contains(explain(growing).out, "add --call-k N\n"));
  EXPECT_TRUE(contains(explain(growing + " --call-k 3").out, "required_bytes              48 "));
  EXPECT_TRUE(refused(explain(growing + " --call-k 3 --call-n 5"), "n is"));
}

TEST_F(Explain, EachFlagSetsItsField) {
  for (const auto& [flags, fields] : std::map<std::string, std::string>{
           {"--type u4 --order n_by_k --src-ld 10 --src-nibbles high_first --k-group 2 "
            "--panel-width 4 --ld 6 "
            "--panel-stride 100 --k-align 4 --tail zero-filled --k-block 4 --last-block "
            "full_stride "
            "--k-block-stride 300 --column-interleave 2 --nibbles high_first",
            "src.type=u4 src.order=n_by_k src.ld=10 src.nibbles=high_first dst.k_group=2 "
            "dst.panel_width=4 dst.ld=6 "
            "dst.panel_stride=100 dst.k_align=4 dst.tail=zero_filled dst.k_block=4 "
            "dst.last_block=full_stride "
            "dst.k_block_stride=300 dst.column_interleave=2 dst.nibbles=high_first"},
           {"--src-type f32 --type s8 --column-sums --sums-factor -128 --sums-at before_data "
            ""
            "--scales-type f16 --scales-k 2 --scales-n 4 --scales-transposed --scales-ld 9 "
            "--zero-points-type s8 "
            "--zero-points-k 4 --zero-points-n 2 --zero-points-transposed --zero-points-ld 11",
            "src.type=f32 dst.type=s8 column_sums=true sums_factor=-128 sums_at=before_data "
            ""
            "scales.type=f16 scales.k=2 scales.n=4 scales.transposed=true scales.ld=9 "
            "zero_points.type=s8 "
            "zero_points.k=4 zero_points.n=2 zero_points.transposed=true zero_points.ld=11"},
           {"--type s4 --order n_by_k --src-format compressed-tensors --group-size 64 "
            "--group-scale-type f32 --group-zero-points --scales-type f16",
            "src.type=s4 src.order=n_by_k src.format=compressed_tensors dst.scales.k=64 "
            "dst.scales.type=f32 dst.scales.zero_points=true scales.type=f16"},
           {"--src-type f32 --type s4 --order n_by_k --group-size 32 --panel-width 4 --gather s32 "
            "--kind look_up",
            "src.type=f32 dst.type=s4 src.order=n_by_k dst.scales.k=32 dst.panel_width=4 "
            "gather=s32 "
            "kind=look_up"},
           {"--type f16 --kind unpack --ld AUTO --gather int64",
            "src.type=f16 kind=unpack gather=s64"}}) {
    const outcome result = explain("--k 8 --n 6 " + flags);
    EXPECT_TRUE(succeeded(result)) << flags;
    EXPECT_EQ(result.out, explain("--desc 'k=8 n=6 " + fields + "'").out);
  }
}

TEST_F(Explain, ShowsAndDumpsAProductsKernelForAnyLevel) {
  const gemm_desc desc{
      32, 48, 64, data_type::u8, {.type = data_type::s8, .panel_width = 16}, data_type::s32};
  for (const isa level : {isa::avx2, isa::avx512_vnni, isa::amx}) {
    const outcome result = explain(
        "--m 32 --n 48 --k 64 --a-type u8 --type s8 --panel-width 16 --force --dump kernel --isa " +
        to_string(level));
    ASSERT_TRUE(succeeded(result));
    const kernel_info kernel = gemm::inspect(desc, level);
    EXPECT_TRUE(contains(result.out, "m=32 a_type=u8 c_type=s32 "));
    EXPECT_TRUE(contains(result.out, "dst.type=s8 dst.k_group=4 dst.panel_width=16 dst.ld=16 "));
    EXPECT_TRUE(contains(result.out, "Plan for " + to_string(level) + " ("));
    EXPECT_TRUE(contains(result.out, kernel.plan.substr(0, kernel.plan.find('\n'))));
    EXPECT_EQ(read_file("kernel"), std::string(kernel.code.begin(), kernel.code.end()));
  }
}

TEST_F(Explain, EachFlagOfAProductSetsItsField) {
  const outcome result = explain(
      "--m at_run_time --n 5 --k 7 --type bf16 --plain-b --order n_by_k --src-ld 9 --c-type bf16 "
      "--lda 11 --ldc 13 --accumulate --desc 'output.scales=Per-Column output.clamp=true' --json");
  const auto found = nlohmann::json::parse(result.out);
  EXPECT_EQ(
      found.at("descriptor"),
      "m=at_run_time a_type=bf16 c_type=bf16 lda=11 ldc=13 accumulate=true plain_b=true k=7 "
      "n=5 src.type=bf16 src.order=n_by_k src.ld=9 output.scales=per_column output.clamp=true");
  using enum data_type;
  matmul_desc desc{at_run_time, 5, 7, bf16, {bf16, source_order::n_by_k, 9}, bf16, 11, 13, true};
  desc.output = {.scales = granularity::per_column, .clamp = true};
  const matmul product(desc);
  EXPECT_EQ(found.at("isa"), to_string(product.selected_isa()));
  EXPECT_EQ(found.at("plan"), product.inspect().plan);
  EXPECT_EQ(found.at("code_bytes"), product.inspect().code.size());
}

TEST_F(Explain, RefusesWhatAProductHasNoUseFor) {
  const std::string b = "--dump kernel --k 4 --n 4 --type f32 ";
  EXPECT_TRUE(refused(explain(b + "--a-type f32"), "a_type belongs to a product", 2));
  EXPECT_TRUE(refused(explain(b + "--m four"), "m: \"four\" is not a whole number", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --gather s32"), "\"gather\" is not a field", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --order n_by_k"), "\"src.order\" is not a field", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --plain-b --ld 4"), "\"dst.ld\" is not a field", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --src-type bf16"), "B has one type", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --desc output.bias=s8"), "none, s32, f32", 2));
  EXPECT_TRUE(refused(explain(b + "--m 4 --full"), "--full are for a transform"));
  EXPECT_TRUE(refused(explain(b + "--m 4 --ldc 3"), "ldc is 3"));
  EXPECT_TRUE(files().empty());
}

TEST_F(Explain, RefusesBadInputAndWritesNothing) {
  const std::string small = "--dump kernel --k 4 --n 4 --type f32 ";
  EXPECT_TRUE(refused(explain("--k 4 --n 4"), "give --k, --n and --type", 2));
  EXPECT_TRUE(refused(explain(small + "--ld 3"), "dst.ld is 3"));
  EXPECT_TRUE(refused(explain(small + "--ld -1"), "cannot be negative", 2));
  EXPECT_TRUE(refused(explain(small + "--ld '4 kind=unpack'"), "one word", 2));
  EXPECT_TRUE(refused(explain(small + "--tail none"), "zero_filled", 2));
  EXPECT_TRUE(refused(explain(small + "--desc k=5"), "k is given twice", 2));
  EXPECT_TRUE(refused(explain(small + "--isa reference"), "has no kernel"));
  EXPECT_TRUE(refused(explain(small + "--source-rows 9"), "--gather"));
  EXPECT_TRUE(refused(explain(small + "--gather s32 --source-rows 0"), "--source-rows is 0"));
  EXPECT_TRUE(refused(explain(small + "--ld 1000000000 --full"), "--full draws at most"));
  EXPECT_TRUE(files().empty());
}

}  // namespace
}  // namespace tilepack::cli
