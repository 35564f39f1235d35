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

namespace tilepack::test {

// With these features, and two times in three with others too.
inline rc::Gen<pack_case> cases_with(unsigned features) {
  return [=](rc::Random bits, int size) {
    case_source random(bits.next());
    const unsigned others = random.one_in(3) ? 0 : random.any_features();
    // The kind is the caller's to choose, if it asks for any feature.
    const unsigned kinds = features != 0 ? with_unpack | with_packed_source : 0;
    return rc::shrinkable::shrinkRecur(
        random.any_case(4 + size * 3 / 2, features | (others & ~kinds)),
        [](const pack_case& call) { return rc::seq::fromContainer(simpler_cases(call)); });
  };
}

// rc::check would take its seed from the system. Here RC_PARAMS only overrides a fixed one.
template <class Property>
void for_all_cases(Property property, int cases_in_full = 6000) {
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

template <>
struct rc::Arbitrary<tilepack::test::pack_case> {
  static Gen<tilepack::test::pack_case> arbitrary() { return tilepack::test::cases_with(0); }
};
