#include "tests/property/simpler_cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace tilepack::test {
namespace {

TEST(Shrinking, KeepsOnlyWhatTheFaultNeeds) {
  const auto fails = [](const pack_case& call) {
    return call.desc.k % 2 == 1 && call.desc.n % 16 == 5;
  };
  pack_case call{plain_desc(77, 101, data_type::bf16, source_order::n_by_k), defer_all,
                 matrix_window{10, 40, 7, 90}, 33};
  call.desc.src.ld = 90;
  call.desc.dst = {data_type::bf16, automatic, 48, 53, 6000, 32, column_tail::zero_filled};
  call.desc.src.type = data_type::f8_e4m3;
  call.desc.scales = block_values{data_type::f32, 32, 1};
  call.plain_is_window = true;
  while (true) {
    const std::vector<pack_case> simpler = simpler_cases(call);
    const auto next = std::find_if(simpler.begin(), simpler.end(), fails);
    if (next == simpler.end()) break;
    call = *next;
  }
  EXPECT_EQ(testing::PrintToString(call), testing::PrintToString(pack_case{plain_desc(1, 5)}));
}

}  // namespace
}  // namespace tilepack::test
