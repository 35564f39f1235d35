// What the TILEPACK_ variables do, and what the library leaves alone without them. They are read
// once, so each case starts the guest program.
#include <gmock/gmock.h>

#include <cstdio>
#include <sstream>
#include <string>
#include <utility>

#include "src/cpu/host.hpp"
#include "tests/guest/child_process.hpp"

namespace tilepack::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::MatchesRegex;

// A line each for a transform, a gemm and a matmul.
strings strict_levels(const char* ceiling, const std::string& variable) {
  return run_child({TILEPACK_GUEST_PROGRAM, "strict-levels", ceiling}, {variable}).out;
}

TEST(Process, GetsNoThreadHandlerOutputLocaleOrVariable) {
  if (TILEPACK_SANITIZED) GTEST_SKIP() << "a sanitizer has handlers and threads of its own";
  const finished_child child =
      run_child({TILEPACK_GUEST_PROGRAM, "process", "48"}, {"LC_ALL=C.UTF-8", "TILEPACK_VERIFY=1"});
  std::string expected = "threads: 1\nlocales: C C\n";
  for (const std::string& variable : child.environment) expected.append(variable).append("\n");
  std::string printed;
  for (const std::string& line : child.out) printed.append(line).append("\n");
  // The environment may hold secrets, so a failure shows only the lines before it.
  EXPECT_TRUE(printed == expected) << printed.substr(0, printed.find("LC_ALL="));
  EXPECT_THAT(child.err, IsEmpty());
}

TEST(Variables, AnUnknownSwitchIsRefusedByEveryConstructorWithTheValidOnes) {
  for (const std::string name : {"TILEPACK_VERIFY", "TILEPACK_VERBOSE", "TILEPACK_PERF_MAP"}) {
    EXPECT_EQ(strict_levels("reference", name + "=Yes"),
              strings(3, "status 1: " + name +
                             " is 'Yes', but must be 0 or 1, false or true, off or on"));
  }
}

TEST(Variables, AnUnknownCeilingIsRefusedByEveryConstructorWithTheValidOnes) {
  EXPECT_EQ(strict_levels("reference", "TILEPACK_MAX_ISA=Sse4"),
            strings(3,
                    "status 1: TILEPACK_MAX_ISA: 'Sse4' is not an instruction set; use one of "
                    "reference, avx2, avx2_vnni, avx512, avx512_vnni, avx512_bf16, amx, best"));
}

class WithKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (cpu::host().best() < isa::avx2 || !cpu::host().features.has(cpu::feature::fma)) {
      GTEST_SKIP() << "this CPU lacks avx2, so no kernel is made";
    }
  }

  struct report {
    strings err;
    std::string transform_place;  // "47 bytes at 0x..."
    std::string cache_entries;
    strings perf_map;
  };

  static report make_kernels(const strings& variables) {
    finished_child child = run_child({TILEPACK_GUEST_PROGRAM, "kernels"}, variables);
    const std::string path = "/tmp/perf-" + std::to_string(child.id) + ".map";
    strings perf_map = lines_of_file(path);
    static_cast<void>(std::remove(path.c_str()));
    return {std::move(child.err), child.out.at(0), child.out.at(1), std::move(perf_map)};
  }
};

TEST_F(WithKernels, TheLowerCeilingHoldsAndIsNamedInAnyLetterCase) {
  for (const std::string name : {"avx2", "AVX2", "aVx2"}) {
    EXPECT_EQ(strict_levels("best", "TILEPACK_MAX_ISA=" + name),
              strings(3, "avx2: TILEPACK_MAX_ISA is avx2"));
  }
  EXPECT_EQ(strict_levels("avx2", "TILEPACK_MAX_ISA=Reference"),
            strings(3, "reference: TILEPACK_MAX_ISA is reference"));
  EXPECT_EQ(strict_levels("reference", "TILEPACK_MAX_ISA=avx2"),
            strings(3, "reference: options.max_isa is reference"));
  for (const std::string name : {"BEST", "Amx", ""}) {
    EXPECT_EQ(strict_levels("avx2", "TILEPACK_MAX_ISA=" + name),
              strings(3, "avx2: options.max_isa is avx2"));
  }
}

TEST_F(WithKernels, EachSwitchTakesEverySpellingAndDoesOnlyItsOwnJob) {
  const report usual = make_kernels({});
  const auto effects = [&](const std::string& variable) {
    const report seen = make_kernels({variable});
    strings found;
    // A transform that asks to be verified is then the same as one that does not.
    if (seen.cache_entries != usual.cache_entries) found.emplace_back("TILEPACK_VERIFY=");
    if (seen.err.size() != 2) found.emplace_back("TILEPACK_VERBOSE=");
    if (!seen.perf_map.empty()) found.emplace_back("TILEPACK_PERF_MAP=");
    return found;
  };
  for (const std::string name : {"TILEPACK_VERIFY=", "TILEPACK_VERBOSE=", "TILEPACK_PERF_MAP="}) {
    for (const char* on : {"1", "TRUE", "oN"}) {
      EXPECT_THAT(effects(name + on), ElementsAre(name)) << on;
    }
    for (const char* off : {"", "0", "False", "OFF"}) {
      EXPECT_THAT(effects(name + off), IsEmpty()) << name << off;
    }
  }
}

TEST_F(WithKernels, VerbosePrintsALineForEachNewKernelAndNoneForAHit) {
  const report seen = make_kernels({"TILEPACK_VERBOSE=1"});
  ASSERT_GT(seen.err.size(), 2U);
  const strings kernels(seen.err.begin(), seen.err.end() - 2);
  EXPECT_EQ(strings(seen.err.end() - 2, seen.err.end()),
            strings(2, "kernels made: " + std::to_string(kernels.size())));
  EXPECT_THAT(kernels, testing::Each(MatchesRegex("tilepack: [0-9]+ bytes at 0x[0-9a-f]+: avx2 "
                                                  "(transform|multiply|copy rows) .+")));
  EXPECT_THAT(kernels, testing::Contains(testing::StartsWith("tilepack: " + seen.transform_place +
                                                             ": avx2 transform k=4 n=4 ")));
}

TEST_F(WithKernels, ThePerfMapHasTheAddressSizeAndNameOfEachKernel) {
  const report seen = make_kernels({"TILEPACK_PERF_MAP=1", "TILEPACK_VERBOSE=1"});
  EXPECT_EQ(seen.err.back(), "kernels made: " + std::to_string(seen.perf_map.size()));
  ASSERT_EQ(seen.perf_map.size() + 2, seen.err.size());
  strings places;
  for (const std::string& line : seen.perf_map) {
    ASSERT_THAT(line, MatchesRegex("[0-9a-f]+ [0-9a-f]+ tilepack .+"));
    std::istringstream fields(line);
    std::string address;
    std::size_t bytes = 0;
    std::string name;
    std::getline(fields >> address >> std::hex >> bytes >> name, name);
    const std::string place = std::to_string(bytes) + " bytes at 0x" + address;
    EXPECT_EQ(seen.err[places.size()], ("tilepack: " + place).append(":").append(name));
    places.push_back(place);
  }
  EXPECT_THAT(places, testing::Contains(seen.transform_place).Times(1));
}

}  // namespace
}  // namespace tilepack::test
