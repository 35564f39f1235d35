// Help, usage errors, and the commands that need no files.
#include <array>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using CommandLine = program_test;

constexpr std::array commands{"", "pack", "unpack", "explain", "info", "verify", "demo"};

TEST_F(CommandLine, EveryHelpHasExamplesThatRun) {
  write_input({{"embed", "F32", {3, 5}}, {"weight", "F32", {3, 5}}});
  write_file("model.safetensors", read_file("in"));
  for (const std::string command : commands) {
    const outcome help = run_in_shell("tilepack " + command + " --help");
    EXPECT_TRUE(succeeded(help));
    ASSERT_TRUE(contains(help.out, "Example:\n  tilepack " + command));
    const std::string examples =
        help.out.substr(help.out.find("\n  tilepack ", help.out.find("Example:")));
    const outcome result = run_in_shell("set -e" + examples);
    if (contains(result.err, "nothing to verify")) continue;
    EXPECT_TRUE(succeeded(result)) << examples;
    EXPECT_NE(result.out, "") << examples;
  }
}

TEST_F(CommandLine, EveryCommandPrintsTheVersion) {
  for (const std::string command : commands) {
    const outcome result = run_in_shell("tilepack " + command + " --version");
    EXPECT_TRUE(succeeded(result));
    EXPECT_EQ(result.out, "tilepack " TILEPACK_PROGRAM_VERSION "\n");
  }
}

TEST_F(CommandLine, TakesCommandsAndAutoInAnyLetterCase) {
  write_input({{"weight", "F32", {3, 5}}});
  EXPECT_TRUE(succeeded(run({"PACK", "in", "out", "--panel-width", "Auto"})));
  const outcome info = run({"Info", "--max-isa", "Reference"});
  EXPECT_TRUE(
      contains(info.out, "  pack                  reference    options.max_isa is reference\n"));
}

TEST_F(CommandLine, UsageErrorsAreOneLineAndStatusTwo) {
  EXPECT_TRUE(refused(run({}), "A command is required", 2));
  EXPECT_TRUE(refused(run({"pakc"}), "pakc", 2));
  EXPECT_TRUE(refused(run({"pack", "in"}), "OUT is required", 2));
  EXPECT_TRUE(refused(pack({"extra"}), "extra", 2));
  EXPECT_TRUE(refused(pack({"--order", "rows"}), "n_by_k", 2));
  EXPECT_TRUE(refused(pack({"--tail", "a\nb"}), "zero_filled", 2));
  EXPECT_TRUE(refused(run({"unpack", "in"}), "OUT is required", 2));
  EXPECT_TRUE(refused(pack({"--type", "double"}), "bf16", 2));
  EXPECT_TRUE(refused(pack({"--last-block", "short"}), "full_stride", 2));
  EXPECT_TRUE(refused(pack({"--max-isa", "neon"}), "avx2", 2));
  for (const std::string value : {"0", "-1", "-2", "1.5", "0x10", "9223372036854775808"}) {
    EXPECT_TRUE(refused(pack({"--ld=" + value}), "--ld: \"" + value + "\" is not valid", 2));
  }
}

TEST_F(CommandLine, VerifySweepsOrChecksOneDescriptor) {
  const outcome sweep = run({"verify", "--seed", "7", "--cases", "100"});
  if (contains(sweep.err, "nothing to verify")) GTEST_SKIP() << "this CPU runs no generated code";
  EXPECT_TRUE(succeeded(sweep));
  EXPECT_TRUE(contains(sweep.out, "avx2: 101 descriptors match the reference\n"));

  const outcome one = run({"verify", "--max-isa", "avx2", "--desc", "k=3 n=5 src.type=u8"});
  EXPECT_TRUE(succeeded(one));
  EXPECT_EQ(one.out, "avx2: 1 descriptor matches the reference\n");
  EXPECT_TRUE(refused(run({"verify", "--desc", "k=3 n=5 src.type=u8 dst.ld=4"}), "dst.ld is 4"));
  for (const char* command : {"verify", "explain"}) {
    EXPECT_TRUE(refused(run({command, "--desc", "k=3 n=5 src.type=f32 dst.type=s4 dst.scales.k=32"}), "dst.scales", 2));
  }
  EXPECT_TRUE(refused(run({"verify", "--desc", "k=99999 n=99999 src.type=u8"}), "at most"));
  EXPECT_TRUE(refused(run({"verify", "--desc", "k=at_run_time n=5 src.type=u8"}), "give a number"));
}

TEST_F(CommandLine, VerifyChecksADescriptorWithStages) {
  for (const std::string stages :
       {"src.type=f8_e4m3 dst.type=bf16 gather=s64 scales.type=f32 scales.k=1",
        "src.type=u8 dst.type=s8 dst.k_block=16 column_sums=true",
        "src.type=u4 dst.type=f16 kind=convert_packed zero_points.type=u4 zero_points.n=1",
        "src.type=s4 dst.panel_width=8 dst.column_interleave=2 gather=s32 kind=unpack"}) {
    const outcome result = run({"verify", "--desc", "k=37 n=22 " + stages});
    if (contains(result.err, "nothing to verify"))
      GTEST_SKIP() << "this CPU runs no generated code";
    EXPECT_TRUE(succeeded(result)) << stages;
    EXPECT_TRUE(contains(result.out, "avx2: 1 descriptor matches the reference\n"));
  }
}

TEST_F(CommandLine, VerifyRefusesWhatWouldCheckNothing) {
  EXPECT_TRUE(refused(run({"verify", "--max-isa", "reference"}), "nothing to verify"));
  EXPECT_TRUE(refused(run({"verify", "--cases", "0"}), "--cases", 2));
  EXPECT_TRUE(refused(run({"verify", "--desc", "k=3"}), "lacks n", 2));
}

TEST_F(CommandLine, DemoDrawsVerifiesAndTimes) {
  const outcome result = run({"demo"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out,
                       "required_bytes() is 32.\n"
                       "  byte  0 |  1  5  2  6  3  7  4  8\n"
                       "  byte 16 |  9 13 10 14 11 15 12 16\n"
                       "  byte 32 | 32 bytes left alone\n"));
  EXPECT_TRUE(contains(result.out, "Verified against the reference"));
  EXPECT_TRUE(contains(result.out, "times memcpy's time"));
}

}  // namespace
}  // namespace tilepack::cli
