// The output appears whole or not at all, and replaces nothing that it should not.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;
using names = std::set<std::string>;

class Output : public program_test {
 protected:
  void SetUp() override {
    program_test::SetUp();
    write_input({{"w", "F32", {64, 64}}});
    write_file("out", "old");
  }

  // Returns once the temporary file exists, with seconds of work still to do.
  pid_t start_long_run(const std::function<void()>& prepare = {}) {
    write_sparse_input(256);
    const pid_t child = start({"pack", "in", "out", "--max-isa", "reference", "--verify"}, prepare);
    for (int waited_ms = 0; files().size() < 3 && waited_ms < 30'000; ++waited_ms) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return child;
  }

  static void expect_nothing_changed() {
    EXPECT_EQ(files(), (names{"in", "out"}));
    EXPECT_TRUE(read_file("out") == "old");
  }
};

TEST_F(Output, IsNeverTheInput) {
  const std::string input = read_file("in");
  fs::create_symlink("in", "soft");
  fs::create_hard_link("in", "hard");
  for (const char* path : {"in", "./in", "soft", "hard"}) {
    EXPECT_TRUE(refused(run({"pack", "in", path}), "is the input file")) << path;
  }
  EXPECT_TRUE(refused(run({"pack", "soft", "in"}), "is the input file"));
  EXPECT_TRUE(read_file("in") == input);
}

TEST_F(Output, MustBeARegularFile) {
  ASSERT_EQ(::mkfifo("fifo", 0600), 0);
  fs::create_symlink("nowhere", "dangling");
  EXPECT_TRUE(refused(run({"pack", "in", "fifo"}), "must be a regular file"));
  EXPECT_TRUE(refused(run({"pack", "in", "dangling"}), "link to a file that does not exist"));
  EXPECT_TRUE(refused(run({"pack", "in", "."}), "is a directory"));
  EXPECT_TRUE(refused(run({"pack", "in", "missing/out"}), "No such file or directory"));
  EXPECT_TRUE(fs::is_fifo("fifo"));
  EXPECT_EQ(files(), (names{"dangling", "fifo", "in", "out"}));
}

TEST_F(Output, IsWrittenThroughALink) {
  fs::create_symlink("out", "link");
  ASSERT_TRUE(succeeded(run({"pack", "in", "link"})));
  EXPECT_TRUE(fs::is_symlink("link"));
  EXPECT_EQ(loaded_file(read_file("out")).packed_names(), names{"w"});
}

TEST_F(Output, FollowsTheUmaskOrKeepsItsPermissions) {
  ASSERT_TRUE(succeeded(run({"pack", "in", "new"}, [] { ::umask(027); })));
  EXPECT_EQ(fs::status("new").permissions(), fs::perms{0640});
  fs::permissions("out", fs::perms{0604});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_EQ(fs::status("out").permissions(), fs::perms{0604});
}

TEST_F(Output, IsNotReplacedIfReadOnly) {
  fs::permissions("out", fs::perms{0444});
  if (::access("out", W_OK) == 0) GTEST_SKIP() << "root may write any file";
  EXPECT_TRUE(refused(pack(), "Permission denied"));
  expect_nothing_changed();
}

TEST_F(Output, SurvivesAFailedWrite) {
  const auto limit_file_size = [] {
    const rlimit limit{8192, 8192};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  };
  EXPECT_TRUE(refused(pack({}, limit_file_size), "out: File too large"));
  expect_nothing_changed();
}

TEST_F(Output, SurvivesAnInputThatShrinks) {
  const pid_t child = start_long_run();
  fs::resize_file("in", 0);
  EXPECT_TRUE(refused(finish(child), "it shrank"));
  expect_nothing_changed();
}

TEST_F(Output, SurvivesASignal) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const pid_t child = start_long_run([&] { static_cast<void>(std::signal(number, SIG_DFL)); });
    ::kill(child, number);
    const outcome result = finish(child);
    EXPECT_EQ(result.signal, number);
    EXPECT_TRUE(refused(result, "interrupted", -1));
    expect_nothing_changed();
  }
}

TEST_F(Output, LeavesAnIgnoredSignalIgnored) {
  const pid_t child = start_long_run([] { static_cast<void>(std::signal(SIGHUP, SIG_IGN)); });
  ::kill(child, SIGHUP);
  ::kill(child, SIGTERM);
  EXPECT_EQ(finish(child).signal, SIGTERM);
}

}  // namespace
}  // namespace tilepack::cli
