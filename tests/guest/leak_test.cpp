// The library leaves nothing behind when it is unloaded, or when the process exits.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <filesystem>
#include <iterator>
#include <string_view>

#include "tests/guest/child_process.hpp"

namespace tilepack::test {
namespace {

namespace fs = std::filesystem;

std::ptrdiff_t open_descriptors() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), fs::directory_iterator());
}

std::size_t mapping_count() { return lines_of_file("/proc/self/maps").size(); }

void load_work_and_unload(const char* path, int times) {
  for (int i = 0; i < times; ++i) {
    void* plugin = dlopen(path, RTLD_NOW);
    ASSERT_NE(plugin, nullptr) << path;
    const auto work = reinterpret_cast<void (*)()>(dlsym(plugin, "tilepack_plugin_work"));
    ASSERT_NE(work, nullptr);
    work();
    ASSERT_EQ(dlclose(plugin), 0);
  }
  ASSERT_EQ(dlopen(path, RTLD_NOW | RTLD_NOLOAD), nullptr) << "it was not unloaded";
}

void expect_no_leak_from(const char* path) {
  if (std::string_view(path).empty()) GTEST_SKIP() << "this build has no such plugin";
  constexpr int times = 2000;
  load_work_and_unload(path, 50);  // fills the caches of the loader and of malloc
  const std::ptrdiff_t descriptors = open_descriptors();
  const std::size_t mappings = mapping_count();
  const std::size_t heap_bytes = mallinfo2().uordblks;
  load_work_and_unload(path, times);
  // Those caches vary a little, but the smallest block would add 32 bytes each time.
  EXPECT_LT(mallinfo2().uordblks, heap_bytes + 16 * std::size_t{times});
  EXPECT_EQ(open_descriptors(), descriptors);
  EXPECT_EQ(mapping_count(), mappings);
}

TEST(Unloading, TheSharedLibraryLeaksNothing) { expect_no_leak_from(TILEPACK_SHARED_PLUGIN); }

TEST(Unloading, APluginWithTheStaticLibraryLeaksNothing) { expect_no_leak_from(TILEPACK_PLUGIN); }

TEST(Valgrind, FindsNoErrorAndNoBlockInAnyExample) {
  if (TILEPACK_SANITIZED) GTEST_SKIP() << "Valgrind cannot run a sanitizer's program";
  if (std::string_view(TILEPACK_VALGRIND).ends_with("NOTFOUND")) {
    GTEST_SKIP() << "valgrind is missing; install it";
  }
  int examples = 0;
  for (const fs::path& file : fs::directory_iterator(TILEPACK_EXAMPLES)) {
    if (!file.filename().string().starts_with("example_")) continue;
    ++examples;
    EXPECT_NO_THROW(run_child({TILEPACK_VALGRIND, "--leak-check=full", "--show-leak-kinds=all",
                               "--errors-for-leak-kinds=all", "--error-exitcode=9", file}));
  }
  EXPECT_GT(examples, 0) << "the examples have not been built";
}

}  // namespace
}  // namespace tilepack::test
