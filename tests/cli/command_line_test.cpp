// Help, usage errors, and the commands that need no files.
#include <array>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using CommandLine = program_test;

constexpr std::array commands{"", "pack", "unpack", "explain", "info", "verify", "bench", "demo"};

TEST_F(CommandLine, EveryHelpHasExamplesThatRun) {
  write_input({{"embed", "F32", {3, 5}}, {"weight", "F32", {3, 5}}});
  write_file("model.safetensors", read_file("in"));
  std::filesystem::create_directory("model");
  write_file("model/model.safetensors", read_file("in"));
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
  EXPECT_TRUE(refused(pack({"--type", "int4", "--group-size", "48"}), "multiple of 32", 2));
  EXPECT_TRUE(refused(pack({"--last-block", "short"}), "full_stride", 2));
  EXPECT_TRUE(refused(pack({"--max-isa", "neon"}), "avx2", 2));
  for (const std::string value : {"0", "-1", "-2", "1.5", "0x10", "9223372036854775808"}) {
    EXPECT_TRUE(refused(pack({"--ld=" + value}), "--ld: \"" + value + "\" is not valid", 2));
  }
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
  EXPECT_TRUE(contains(result.out, "4 bits, quantize_a"));
  EXPECT_TRUE(contains(result.out, "33.03 MB, error 8."));
}

}  // namespace
}  // namespace tilepack::cli
