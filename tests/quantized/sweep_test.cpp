// Random calls of each kind on layouts with scales.
#include "tests/support/each_isa.hpp"
#include "tests/support/float_modes.hpp"
#include "tests/support/scaled_case.hpp"

namespace tilepack::test {
namespace {

class scaled_sweep : public each_isa {
 protected:
  static void sweep(scaled_job job) {
    const int cases = (is_simulated() ? 360 : 1800) / sampling_interval();
    for (int seed = 0; seed < cases; ++seed) {
      case_source source(static_cast<std::uint64_t>(seed));
      const scaled_case call = any_scaled_case(source, job, seed % 16 == 15 ? 300 : 100);
      ASSERT_EQ(first_fault(call, GetParam()), "") << "seed " << seed;
    }
  }
};

TILEPACK_SUITE_OVER(ScaledSweep, scaled_sweep, packing_isas());

TEST_P(ScaledSweep, FindsTheScalesOfFloats) { sweep(scaled_job::finding); }
TEST_P(ScaledSweep, KeepsGivenScales) { sweep(scaled_job::given); }
TEST_P(ScaledSweep, ReadsOtherLibrariesFormats) { sweep(scaled_job::importing); }
TEST_P(ScaledSweep, Unpacks) { sweep(scaled_job::unpacking); }
TEST_P(ScaledSweep, LooksUpColumns) { sweep(scaled_job::looking_up); }

TEST_P(ScaledSweep, IgnoresTheCallersFloatModes) {
  transform_desc desc{70, 35, {data_type::f32}, {.type = data_type::u4, .panel_width = 16}};
  desc.dst.scales = group_scales{32, data_type::f16, true};
  std::vector<float> weights(std::size_t{70} * 35);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    weights[i] = i % 35 == 0 ? 1e-39F : static_cast<float>(i * 37 % 101) / 7 - 5;
  }
  const transform packer = make(desc);
  std::vector<char> expected(packer.required_bytes());
  reference::pack(desc, weights.data(), expected.data());
  for (const unsigned mode : mxcsr::modes) {
    std::vector<char> packed(expected.size());
    run([&] { call_in_mode(mode, [&] { packer.execute(weights.data(), packed.data()); }); });
    EXPECT_EQ(packed, expected) << mode;
  }
}

}  // namespace
}  // namespace tilepack::test
