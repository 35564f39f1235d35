// The sweep keeps only the variations that the library accepts, so one could vanish unnoticed.
#include "src/cli/sweep.hpp"

#include <gtest/gtest.h>

#include <map>
#include <string>

namespace tilepack::cli {
namespace {

TEST(Sweep, VisitsEveryFeatureOften) {
  std::map<std::string, int> visits;
  for_each_in_sweep(1, 3000, [&](const transform_desc& desc) {
    const std::string text = to_string(desc).append(" ");
    for (const char* feature :
         {" dst.k_group=1 ", " dst.k_group=16 ", " src.type=s4 ", " dst.type=f4_e2m1 ",
          "nibbles=high_first ", " scales.type=", " zero_points.type=", " column_sums=true ",
          " dst.sums_at=after_each_panel ", " dst.sums_at=before_data ", " gather=s32 ",
          " gather=s64 ", " dst.k_block=", " dst.last_block=full_stride ",
          " dst.column_interleave=", " kind=unpack ", " kind=convert_packed "}) {
      visits[feature] += text.find(feature) == std::string::npos ? 0 : 1;
    }
    visits["conversion"] += desc.src.type == desc.dst.type ? 0 : 1;
  });
  for (const auto& [feature, count] : visits) EXPECT_GE(count, 30) << feature;
}

}  // namespace
}  // namespace tilepack::cli
