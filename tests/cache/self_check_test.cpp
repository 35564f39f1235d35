// When `options::verify` runs kernels, as the simulator sees it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "tests/simulator/observe.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

simulator::observation observe_creating(const transform_desc& desc, const options& opts) {
  simulator::observation seen = simulator::observe(opts.max_isa, [&] { transform(desc, opts); });
  EXPECT_EQ(seen.fault, "");
  return seen;
}

TILEPACK_EACH_ISA(VerifyOption);

TEST_P(VerifyOption, RunsEachNewKernelOnceAndOnlyIfAsked) {
  for (const data_type type : {data_type::s8, data_type::bf16, data_type::f32}) {
    for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
      transform_desc desc = plain_desc(at_run_time, 50, type, order);
      desc.dst.panel_width = 48;
      const options verifying{GetParam(), true};
      EXPECT_EQ(observe_creating(desc, {GetParam()}).kernel_calls, 0);
      EXPECT_GT(observe_creating(desc, verifying).streaming_stores, 0) << "a route is unchecked";
      EXPECT_EQ(observe_creating(desc, verifying).kernel_calls, 0);

      // It shares the general kernel, and adds a specialised one. At two alignments, each packs the
      // whole matrix, and the first also four windows.
      desc.k = 9;
      EXPECT_EQ(observe_creating(desc, verifying).kernel_calls, 2 * (2 + 4));
      EXPECT_EQ(observe_creating(desc, verifying).kernel_calls, 0);
    }
  }
}

TEST_P(VerifyOption, RunsNoMatrixOfMoreThan1GiB) {
  transform_desc desc = plain_desc(at_run_time, 4, data_type::f32);
  const options verifying{GetParam(), true};
  const transform general(desc, verifying);
  desc.k = 2;
  desc.src.ld = dim{1} << 28;
  EXPECT_EQ(observe_creating(desc, verifying).kernel_calls, 0);
  EXPECT_EQ(transform(desc, verifying).inspect().address, general.inspect().address)
      << "a kernel is unchecked";
}

// The variable is read once, so each value needs a process of its own.
[[noreturn]] void report_checks_under(const char* value) {
  setenv("TILEPACK_VERIFY", value, 1);
  std::cerr << refusal([] {
    std::cerr << (observe_creating(plain_desc(4, 4), {}).kernel_calls > 0 ? "checked" : "trusted");
  });
  std::_Exit(0);
}

TEST(VerifyVariableDeathTest, TurnsTheOptionOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(report_checks_under("1"), testing::ExitedWithCode(0), "^checked");
  EXPECT_EXIT(report_checks_under("0"), testing::ExitedWithCode(0), "^trusted");
  EXPECT_EXIT(report_checks_under("yes"), testing::ExitedWithCode(0),
              "TILEPACK_VERIFY is 'yes', but must be 0 or 1");
}

}  // namespace
}  // namespace tilepack::test
