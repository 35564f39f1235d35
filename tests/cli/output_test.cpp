// The output appears whole or not at all, and replaces nothing that it should not.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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
    ASSERT_TRUE(succeeded(pack({"--panel-width", "8"})));
    old_ = read_file("out");
  }

  // Returns once the temporary file exists, with seconds of work still to do.
  pid_t start_long_run(const std::function<void()>& prepare = {}, int tensors = 256) {
    write_sparse_input(tensors);
    const std::size_t before = files().size();
    const pid_t child = start({"pack", "in", "out", "--max-isa", "reference", "--verify"}, prepare);
    for (int waited_ms = 0; files().size() == before && waited_ms < 30'000; ++waited_ms) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return child;
  }

  void expect_nothing_changed() const {
    EXPECT_EQ(files(), (names{"in", "out"}));
    EXPECT_TRUE(read_file("out") == old_);
  }

 private:
  std::string old_;
};

TEST_F(Output, IsNeverTheInput) {
  const std::string input = read_file("in");
  fs::create_symlink("in", "soft");
  fs::create_hard_link("in", "hard");
  for (const char* path : {"in", "./in", "soft", "hard"}) {
    EXPECT_TRUE(refused(run({"pack", "in", path, "--force"}), "is the input file")) << path;
  }
  EXPECT_TRUE(refused(run({"pack", "soft", "in", "--force"}), "is the input file"));
  EXPECT_TRUE(read_file("in") == input);
}

TEST_F(Output, ReplacesOnlyAnEmptyOrPackedFileUnlessForced) {
  const std::string packed = read_file("out");
  for (const std::string& other : {read_file("in"), std::string("notes"), packed.substr(0, 999)}) {
    write_file("out", other);
    EXPECT_TRUE(refused(pack(), "out exists and is not a packed file; name another output, or"));
    EXPECT_TRUE(read_file("out") == other);
    ASSERT_TRUE(succeeded(pack({"--force"})));
    EXPECT_EQ(loaded_file(read_file("out")).packed_names(), names{"w"});
  }
  EXPECT_EQ(files(), (names{"in", "out"}));
}

TEST_F(Output, OfUnpackOrADumpReplacesOnlyAnEmptyFileUnlessForced) {
  for (const std::string command :
       {"tilepack unpack out kept",
        "tilepack explain -k 2 -n 2 --type f32 --isa avx2 --dump kept"}) {
    write_file("kept", "");
    EXPECT_TRUE(succeeded(run_in_shell(command)));
    const std::string written = read_file("kept");
    for (const char* other : {"in", "out"}) {
      write_file("kept", read_file(other));
      EXPECT_TRUE(refused(run_in_shell(command), "kept exists and is not empty"));
      EXPECT_TRUE(read_file("kept") == read_file(other));
    }
    EXPECT_TRUE(succeeded(run_in_shell(command + " --force")));
    EXPECT_TRUE(read_file("kept") == written);
  }
}

TEST_F(Output, LeavesShardsInADownloadCacheWhole) {
  const std::string shard = read_file("in");
  const auto blob = [](char digit) { return "blobs/" + std::string(64, digit); };
  fs::create_directory("blobs");
  const auto add_shard = [&](char digit) {
    write_file(blob(digit), shard);
    fs::create_symlink(blob(digit), digit + std::string(".safetensors"));
  };
  add_shard('1');
  add_shard('2');
  EXPECT_TRUE(refused(run_in_shell("tilepack pack *.safetensors"), "2.safetensors exists"));
  add_shard('3');
  EXPECT_TRUE(refused(run_in_shell("tilepack pack *.safetensors"), "3.safetensors", 2));

  ASSERT_TRUE(succeeded(run({"pack", "1.safetensors", "2.safetensors", "--force"})));
  EXPECT_EQ(loaded_file(read_file("2.safetensors")).packed_names(), names{"w"});
  for (const char digit : {'1', '2', '3'}) EXPECT_TRUE(read_file(blob(digit)) == shard) << digit;
}

TEST_F(Output, KeepsAFileThatAppearsMeanwhile) {
  for (const bool was_absent : {false, true}) {
    if (was_absent) fs::remove("out");
    const pid_t child = start_long_run({}, 8);
    ::kill(child, SIGSTOP);
    write_file("out", "new");
    ::kill(child, SIGCONT);
    EXPECT_TRUE(refused(finish(child), "out exists and is not a packed file"));
    EXPECT_EQ(read_file("out"), "new");
    EXPECT_EQ(files(), (names{"in", "out"}));
  }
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
  write_file("out", "");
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

TEST_F(Output, AFolderSurvivesASignal) {
  write_sparse_input(256);
  fs::create_directories("model/settings");
  write_file("model/settings/a.json", "{}");
  fs::rename("in", "model/model.safetensors");
  const pid_t child = start({"pack", "model", "packed", "--max-isa", "reference", "--verify"});
  const auto has_started_on_weights = [] {
    const auto is_it = [](const std::string& name) {
      return fs::exists(name + "/new/model.safetensors");
    };
    const names all = files();
    return std::any_of(all.begin(), all.end(), is_it);
  };
  for (int waited_ms = 0; !has_started_on_weights() && waited_ms < 30'000; ++waited_ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  ::kill(child, SIGTERM);
  EXPECT_EQ(finish(child).signal, SIGTERM);
  EXPECT_EQ(files(), (names{"model", "out"}));
}

TEST_F(Output, LeavesAnIgnoredSignalIgnored) {
  const pid_t child = start_long_run([] { static_cast<void>(std::signal(SIGHUP, SIG_IGN)); });
  ::kill(child, SIGHUP);
  ::kill(child, SIGTERM);
  EXPECT_EQ(finish(child).signal, SIGTERM);
}

}  // namespace
}  // namespace tilepack::cli
