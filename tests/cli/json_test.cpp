// `--json` of every command, read back by a JSON parser.
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using Json = program_test;

// Throws unless standard output is one JSON value and nothing else.
nlohmann::json json_of(const outcome& result) {
  EXPECT_TRUE(succeeded(result));
  return nlohmann::json::parse(result.out);
}

TEST_F(Json, PackAndUnpackKeepOddNamesAndPaths) {
  const std::string name = "a\"b\\c\n\x1b\xc3\xa9";
  write_input({{name, "F32", {3, 5}}, {"bias", "F32", {3}}});
  const auto packed = json_of(run({"pack", "in", "o\"\xff", "--type", "BFloat16", "--json"}));
  EXPECT_EQ(packed.at("output"), "o\"\xef\xbf\xbd");
  EXPECT_EQ(packed.at("packed"), 1);
  EXPECT_EQ(packed.at("converted"), 1);
  EXPECT_EQ(packed.at("file_bytes"), read_file("o\"\xff").size());
  EXPECT_EQ(packed.at("tensors").at(0).at("name"), name);
  EXPECT_EQ(packed.at("tensors").at(1).at("action"), "copied");

  const auto tensor = json_of(run({"unpack", "o\"\xff", "back", "--json"})).at("tensors").at(1);
  EXPECT_EQ(tensor.at("name"), name);
  EXPECT_EQ(tensor.at("original_dtype"), "F32");
  EXPECT_EQ(tensor.at("output").at("dtype"), "BF16");
  EXPECT_TRUE(refused(run({"pack", "missing", "out", "--json"}), "missing"));
}

TEST_F(Json, VerifiedMeansKernelsAndChecksums) {
  write_input({{"w", "F32", {3, 5}}});
  EXPECT_EQ(json_of(pack({"--verify", "--json"})).at("verified"), true);
  const auto unpacked = json_of(unpack({"--verify", "--json"}));
  EXPECT_EQ(unpacked.at("kernels_verified"), true);
  EXPECT_EQ(unpacked.at("verified"), true);
}

TEST_F(Json, ExplainHasSizesMasksAndCells) {
  const auto found =
      json_of(run({"explain", "--desc", "k=1 n=7 src.type=bf16", "--isa", "avx512", "--json"}));
  EXPECT_EQ(found.at("fields").at("dst").at("panel_stride"), 14);
  EXPECT_EQ(found.at("call").at("required_bytes"), 28);
  EXPECT_EQ(found.at("masks").at(0).at("moves").at(0).at("mask"), 0x7f);
  const auto& cells = found.at("call").at("picture").at(0).at("cells");
  EXPECT_EQ(cells.at(1).at("holds"), "zero");
  EXPECT_EQ(cells.at(2).dump(), R"({"holds":"element","k":0,"n":1,"offset":2})");
}

TEST_F(Json, InfoAgreesWithTheLibraryAndNamesTheCeiling) {
  const auto plain = json_of(run({"info", "--json"}));
  const transform packer({4, 4, {data_type::bf16}, {data_type::bf16}});
  EXPECT_EQ(plain.at("version"), TILEPACK_PROGRAM_VERSION);
  EXPECT_EQ(plain.at("cpu").at("features").at("avx2"), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(plain.at("cpu").at("features").at("avx512bw"), __builtin_cpu_supports("avx512bw") != 0);
  EXPECT_EQ(plain.at("jobs").at(0).at("isa"), to_string(packer.selected_isa()));

  const auto capped = json_of(run_in_shell("TILEPACK_MAX_ISA=Scalar tilepack info --json"));
  EXPECT_EQ(capped.at("environment").at("TILEPACK_MAX_ISA"), "Scalar");
  EXPECT_EQ(capped.at("jobs").size(), 10U);
  for (const auto& job : capped.at("jobs")) {
    EXPECT_EQ(job.at("isa"), "reference");
    EXPECT_EQ(job.at("why_no_better"), "TILEPACK_MAX_ISA is reference");
  }
}

}  // namespace
}  // namespace tilepack::cli
