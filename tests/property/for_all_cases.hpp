// Runs a RapidCheck property over valid calls, inside a GoogleTest test.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <sstream>

#include "tests/property/simpler_cases.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

template <>
struct rc::Arbitrary<tilepack::test::pack_case> {
  static Gen<tilepack::test::pack_case> arbitrary() {
    return [](Random random, int size) {
      using tilepack::test::pack_case;
      return shrinkable::shrinkRecur(
          tilepack::test::case_source(random.next()).any_case(4 + size * 3 / 2),
          [](const pack_case& call) { return seq::fromContainer(simpler_cases(call)); });
    };
  }
};

namespace tilepack::test {

// rc::check would take its seed from the system. Here RC_PARAMS only overrides a fixed one.
template <class Property>
void for_all_cases(Property property) {
  constexpr int cases_in_full = 6000;
  rc::detail::Configuration defaults;
  defaults.testParams.seed = 1;
  defaults.testParams.maxSuccess = cases_in_full / sampling_interval();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tests set no variable while threads run
  const char* overrides = std::getenv("RC_PARAMS");
  const rc::detail::Configuration chosen =
      rc::detail::configFromString(overrides != nullptr ? overrides : "", defaults);
  const rc::detail::TestParams& params = chosen.testParams;

  // The shorter overloads would print the system's seed, which is not used.
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params,
                                                silent, chosen.reproduce);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>())
      << report.str() << "\nRC_PARAMS='seed=" << params.seed << " max_success=" << params.maxSuccess
      << "'";
}

}  // namespace tilepack::test
