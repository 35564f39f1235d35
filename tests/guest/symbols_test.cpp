// What the library shows of itself to the linker.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <string_view>

#include <tilepack/descriptor.hpp>
#include <tilepack/error.hpp>

#include "tests/guest/child_process.hpp"

namespace tilepack::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Their demangled names.
strings symbols(const char* file, const strings& filters) {
  strings command{TILEPACK_NM, "--demangle", file};
  command.insert(command.end(), filters.begin(), filters.end());
  constexpr std::size_t address_and_type = 19;
  strings names;
  for (const std::string& line : run_child(command).out) {
    if (line.size() > address_and_type) names.push_back(line.substr(address_and_type));
  }
  return names;
}

strings exports(const char* file) {
  strings names = symbols(file, {"--dynamic", "--defined-only", "--without-symbol-versions"});
  // Each version is a symbol too.
  std::erase_if(names, [](const std::string& name) { return name.starts_with("TILEPACK_"); });
  return names;
}

strings those_that(const testing::Matcher<std::string>& matcher, strings names) {
  std::erase_if(names, [&](const std::string& name) { return !matcher.Matches(name); });
  return names;
}

testing::Matcher<std::string> is_foreign_or_internal() {
  return AnyOf(testing::Not(ContainsRegex("^((typeinfo|typeinfo name|vtable) for |std::hash<)?"
                                          "tilepack(::v1::|_[a-z_]+$)")),
               ContainsRegex("std::[a-z_A-Z]+<.*>::_"), HasSubstr("xbyak"),
               HasSubstr("::layout::"));
}

strings functions_of_the_c_header() {
  strings names;
  std::ifstream header(TILEPACK_C_HEADER);
  for (std::string word; header >> word;) {
    const std::size_t parenthesis = word.find('(');
    if (word.starts_with("tilepack_") && parenthesis != std::string::npos) {
      names.push_back(word.substr(0, parenthesis));
    }
  }
  return names;
}

class Symbols : public testing::Test {
 protected:
  void SetUp() override {
    if (TILEPACK_SANITIZED) GTEST_SKIP() << "a sanitizer adds symbols of its own";
  }
};

class StaticSymbols : public Symbols {
 protected:
  void SetUp() override {
    Symbols::SetUp();
    if (!IsSkipped() && std::string_view(TILEPACK_PLUGIN).empty()) {
      GTEST_SKIP() << "this build has no static library";
    }
  }
};

TEST_F(Symbols, TheSharedLibraryExportsOnlyItsInterface) {
  const strings names = exports(TILEPACK_SHARED_LIBRARY);
  EXPECT_THAT(those_that(is_foreign_or_internal(), names), IsEmpty());
  EXPECT_THAT(names, Contains("typeinfo for tilepack::v1::error"));
  EXPECT_THAT(names, Contains(StartsWith("std::hash<tilepack::v1::transform_desc>::operator()")));
}

TEST_F(Symbols, TheSharedLibraryExportsExactlyTheFunctionsOfTheCHeader) {
  const strings names = those_that(StartsWith("tilepack_"), exports(TILEPACK_SHARED_LIBRARY));
  EXPECT_THAT(names, Contains("tilepack_version"));
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(functions_of_the_c_header()));
}

TEST_F(Symbols, AProgramWorksAndCatchesErrorsThroughTheSharedLibrary) {
  EXPECT_NO_THROW(run_child({TILEPACK_SHARED_GUEST_PROGRAM, "work", "48"}));
  EXPECT_THAT(
      run_child({TILEPACK_SHARED_GUEST_PROGRAM, "levels", "best"}, {"TILEPACK_VERIFY=2"}).out,
      Contains(StartsWith("status 1: TILEPACK_VERIFY")).Times(3));
}

// A look at the process would miss a thread or a handler that is gone again by then.
TEST_F(Symbols, TheLibraryCallsNothingThatStartsAThreadOrChangesTheProcess) {
  const strings imports = symbols(TILEPACK_SHARED_LIBRARY, {"--dynamic", "--undefined-only"});
  EXPECT_THAT(imports, Contains(StartsWith("mmap")));
  const auto is_rude = ContainsRegex(
      "^((pthread_create|thrd_create|clone|v?fork|timer_create|(__sysv_)?signal|sigaction|"
      "sigaltstack|(set|put|unset|clear)env|setlocale|uselocale)(@|$)|std::thread::_M_start|"
      "std::locale::global|std::cout)");
  EXPECT_THAT(those_that(is_rude, imports), IsEmpty());
}

TEST_F(Symbols, AHostRunsADifferentXbyakBesideOurs) {
  EXPECT_THAT(run_child({TILEPACK_XBYAK_HOST}).out, testing::ElementsAre("55 5050"));
}

TEST_F(StaticSymbols, NoneIsInTheNamespaceOfXbyak) {
  const strings names = symbols(TILEPACK_LIBRARY, {});
  EXPECT_THAT(those_that(HasSubstr("Xbyak::"), names), IsEmpty());
  EXPECT_FALSE(those_that(HasSubstr("tilepack_xbyak::"), names).empty());
}

TEST_F(StaticSymbols, APluginExportsNothingOfTheLibrary) {
  EXPECT_THAT(exports(TILEPACK_PLUGIN),
              testing::ElementsAre("tilepack_plugin_make_transform", "tilepack_plugin_work"));
}

TEST_F(StaticSymbols, AHostCatchesTheErrorOfAPlugin) {
  void* plugin = dlopen(TILEPACK_PLUGIN, RTLD_NOW);
  ASSERT_NE(plugin, nullptr);
  const auto make =
      reinterpret_cast<void (*)(dim)>(dlsym(plugin, "tilepack_plugin_make_transform"));
  ASSERT_NE(make, nullptr);
  EXPECT_NO_THROW(make(4));
  EXPECT_THROW(make(-4), error);
}

}  // namespace
}  // namespace tilepack::test
