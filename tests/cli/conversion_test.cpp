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
  for (const std::string type : {"s8", "u8", "s4", "u4"}) {
    EXPECT_TRUE(refused(convert({0.02F, -0.3F, 0.11F, 0.4F}, type),
                        R"(tensor "w": --type )" + type +
                            " has no scales, and would make zeros of 4 of its 4 nonzero values"));
  }
  EXPECT_TRUE(refused(convert({0.02F, -0.3F, 0.11F, 0.4F}, "f4_e2m1"), "make zeros of 2"));
  EXPECT_TRUE(refused(convert({1.2e-4F, -1.1e-4F, 1.3e-4F}, "f8_e4m3"), "make zeros of 3"));
  EXPECT_TRUE(refused(convert({1e-9F, 2e-9F}, "f16"), "use a wider --type"));
}

TEST_F(Conversion, IsNotFooledByAnOutlierOrBySparseWeights) {
  floats values = trained_weights(0.02F);
  values[0] = 100;
  EXPECT_TRUE(refused(convert(values, "s8"), "make zeros of 9999"));
  EXPECT_TRUE(refused(convert({0, 0, 0, 0, 0, 0, 100, 0.1F}, "s8"), "1 of its 2 nonzero"));
  EXPECT_TRUE(succeeded(convert({100, 100, 100, 0.1F}, "s8")));
}

TEST_F(Conversion, RefusesALargeError) {
  EXPECT_TRUE(refused(convert({0.75F, -0.75F}, "s8"), "relative error of 33.4%"));
  EXPECT_TRUE(refused(convert(trained_weights(0.004F), "f8_e4m3"), "where the limit is 12.5%"));
}

TEST_F(Conversion, RefusesOneValueOutOfRange) {
  const std::vector<std::tuple<std::string, float, float, std::string>> cases{
      {"f16", 65519.0F, 1e6F, "1e+06 into inf"},
      {"bf16", 3e38F, 3.4e38F, "3.4e+38 into inf"},
      {"f8_e5m2", -61439.0F, -61440.0F, "-61440 into -inf"},
      {"f8_e4m3", 464.0F, 465.0F, "465 into 448"},
      {"f4_e2m1", -7.0F, -8.0F, "-8 into -6"},
      {"s8", -128.0F, 128.0F, "128 into 127"},
      {"u8", 255.0F, -1.0F, "-1 into 0"},
      {"s4", -8.0F, 8.0F, "8 into 7"},
      {"u4", 15.0F, 16.0F, "16 into 15"}};
  for (const auto& [type, inside, outside, change] : cases) {
    floats values(5000, 1.0F);
    values.back() = inside;
    EXPECT_TRUE(succeeded(convert(values, type))) << type;
    values.back() = outside;
    EXPECT_TRUE(refused(convert(values, type), "turn element 4999 from " + change)) << type;
  }
}

TEST_F(Conversion, KeepsInfinitiesAndNansOrRefuses) {
  const float infinity = std::numeric_limits<float>::infinity();
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(succeeded(convert({1, -infinity, nan}, "f16")));
  EXPECT_TRUE(refused(convert({1e-9F, -infinity, nan}, "f16"), "make zeros of 1"));
  EXPECT_TRUE(refused(convert({1, infinity}, "f8_e4m3"), "from inf into 448"));
  EXPECT_TRUE(refused(convert({1, nan}, "s8"), "from nan into 0"));
}

TEST_F(Conversion, RoundsOrdinaryWeights) {
  floats values = trained_weights(0.02F);
  values[7] = 1e-30F;
  for (const char* type : {"bf16", "f16", "f8_e4m3", "f8_e5m2"}) {
    EXPECT_TRUE(succeeded(convert(values, type))) << type;
  }
  EXPECT_TRUE(succeeded(convert(trained_weights(20), "s8")));
  EXPECT_TRUE(succeeded(convert({0, 0}, "s4")));
}

TEST_F(Conversion, IsNotForced) {
  ASSERT_TRUE(succeeded(convert({1e6F}, "bf16")));
  const std::string before = read_file("out");
  EXPECT_TRUE(refused(pack({"--type", "f16", "--force"}), "into inf"));
  EXPECT_EQ(read_file("out"), before);
}

}  // namespace
}  // namespace tilepack::cli
