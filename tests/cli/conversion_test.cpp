// Which values `pack --type` rounds, and which it refuses to destroy.
#include <cstring>
#include <limits>
#include <random>
#include <tuple>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using floats = std::vector<float>;

class Conversion : public program_test {  // NOLINT(readability-identifier-naming): a suite's name
 protected:
  outcome convert(const floats& values, const std::string& type) const {
    std::string data(values.size() * sizeof(float), '\0');
    std::memcpy(data.data(), values.data(), data.size());
    const tensor_entry tensor{"w", dtype_of(data_type::f32), {1, values.size()}, 0, data.size()};
    write_file("in", serialize_header({{}, {tensor}}) + data);
    std::filesystem::remove("out");
    const outcome result = pack({"--type", type, "--verify"});
    EXPECT_EQ(files().size(), result.exit_status == 0 ? 2U : 1U);
    return result;
  }

  static floats trained_weights(float deviation) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal(0, deviation);
    floats values(10'000);
    for (float& value : values) value = normal(random);
    return values;
  }
};

TEST_F(Conversion, RefusesToMakeZerosOfWeights) {
  EXPECT_TRUE(refused(convert({1e-9F, 2e-9F}, "f16"),
                      R"(tensor "w": --type f16 would make zeros of 2 of its 2 nonzero values)"));
}

TEST_F(Conversion, IsNotFooledByAnOutlierOrBySparseWeights) {
  floats values = trained_weights(1e-9F);
  values[0] = 100;
  EXPECT_TRUE(refused(convert(values, "f16"), "make zeros of 9999"));
  EXPECT_TRUE(refused(convert({0, 0, 0, 0, 0, 0, 100, 1e-9F}, "f16"), "1 of its 2 nonzero"));
  EXPECT_TRUE(succeeded(convert({100, 100, 100, 1e-9F}, "f16")));
}

TEST_F(Conversion, RefusesALargeError) {
  EXPECT_TRUE(refused(convert({0x3p-26F, -0x3p-26F}, "f16"), "relative error of 33.4%"));
}

TEST_F(Conversion, RefusesOneValueOutOfRange) {
  const std::vector<std::tuple<std::string, float, float, std::string>> cases{
      {"f16", 65519.0F, 1e6F, "1e+06 into inf"}, {"bf16", -3e38F, -3.4e38F, "-3.4e+38 into -inf"}};
  for (const auto& [type, inside, outside, change] : cases) {
    floats values(5000, 1.0F);
    values.back() = inside;
    EXPECT_TRUE(succeeded(convert(values, type))) << type;
    values.back() = outside;
    EXPECT_TRUE(refused(convert(values, type), "would turn " + change)) << type;
  }
}

TEST_F(Conversion, KeepsInfinitiesAndNans) {
  const float infinity = std::numeric_limits<float>::infinity();
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(succeeded(convert({1, -infinity, nan}, "f16")));
  EXPECT_TRUE(refused(convert({1e-9F, -infinity, nan}, "f16"), "make zeros of 1"));
}

TEST_F(Conversion, RoundsOrdinaryWeights) {
  floats values = trained_weights(0.02F);
  values[7] = 1e-30F;
  EXPECT_TRUE(contains(convert(values, "bf16").out, "worst relative error 0.001"));
  EXPECT_TRUE(contains(convert(values, "f16").out, "worst relative error 0.0002"));
  EXPECT_TRUE(contains(convert({0, 0}, "s4").out, "worst relative error 0\n"));
}

TEST_F(Conversion, IsNotForced) {
  ASSERT_TRUE(succeeded(convert({1e6F}, "bf16")));
  const std::string before = read_file("out");
  EXPECT_TRUE(refused(pack({"--type", "f16", "--force"}), "into inf"));
  EXPECT_EQ(read_file("out"), before);
}

}  // namespace
}  // namespace tilepack::cli
