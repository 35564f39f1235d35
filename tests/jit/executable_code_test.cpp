#include <gmock/gmock.h>

#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "src/cpu/host.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {
namespace {

// The permissions of the mapping that holds `address`, as Linux lists them.
std::string permissions_at(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::string permissions;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> permissions;
    if (begin <= wanted && wanted < end) return permissions;
  }
  return "unmapped";
}

TEST(ExecutableCode, IsNotWritableAndIsWhatInspectShows) {
  if (cpu::host().best == isa::reference) GTEST_SKIP() << "this CPU runs no generated code";
  for (const dim k : {dim{33}, at_run_time}) {
    const transform packer(plain_desc(k, 17));
    const kernel_info kernel = packer.inspect();
    EXPECT_THAT(permissions_at(kernel.address), testing::StartsWith("r-x"));
    ASSERT_FALSE(kernel.code.empty());
    EXPECT_EQ(std::memcmp(kernel.address, kernel.code.data(), kernel.code.size()), 0);
  }
}

}  // namespace
}  // namespace tilepack::test
