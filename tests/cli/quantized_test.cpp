// Quantized weights that cannot be repacked, whole and in shards: their scales are never taken for
// weights, or dropped.
#include <tuple>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using names = std::set<std::string>;
using tensor_list = std::vector<test_tensor>;

class Quantized : public program_test {  // NOLINT(readability-identifier-naming): a suite's name
 protected:
  static constexpr const char* first = "model-00001-of-00002.safetensors";
  static constexpr const char* second = "model-00002-of-00002.safetensors";

  static void write_shards(const tensor_list& in_first, const tensor_list& in_second) {
    write_input(in_first);
    std::filesystem::rename("in", first);
    write_input(in_second);
    std::filesystem::rename("in", second);
  }

  static names packed() { return loaded_file(read_file("out")).packed_names(); }
};

TEST_F(Quantized, AWeightStaysWithScalesOfAnUnknownForm) {
  for (const std::string scales :
       {"l.scale", "l.scales", "l.weight_zero_point", "l.weight._scale"}) {
    write_input({{"l.weight", "F8_E4M3", {4, 4}}, {scales, "F32", {4, 1}}});
    EXPECT_TRUE(refused(pack({"--type", "bf16"}), "has the scales \"" + scales));
    ASSERT_TRUE(succeeded(pack()));
    EXPECT_EQ(packed(), names{});
  }
}

TEST_F(Quantized, ExcludedScalesAreLeftForTheUserToApply) {
  write_input({{"l.weight", "F8_E4M3", {4, 4}}, {"l.weight_scale_inv", "F32", {1, 1}}});
  ASSERT_TRUE(succeeded(pack({"--type", "bf16", "--exclude", "*.weight_scale_inv"})));
  EXPECT_EQ(packed(), names{"l.weight"});
  ASSERT_TRUE(succeeded(unpack()));
  EXPECT_EQ(loaded_file(read_file("back")).data("l.weight_scale_inv"),
            loaded_file(read_file("in")).data("l.weight_scale_inv"));
  EXPECT_EQ(loaded_file(read_file("back")).data("l.weight"),
            loaded_file(read_file("in")).data("l.weight"));
}

TEST_F(Quantized, WordsOfSeveralWeightsAreRefused) {
  const std::vector<std::tuple<std::string, std::string, tensor_list>> formats{
      {"l.qweight", "I32", {}},
      {"l.weight_packed", "I32", {{"l.weight_scale", "BF16", {8, 1}}}},
      {"l.up_blocks", "U8", {{"l.up_scales", "U8", {8, 1}}}},
      {"l.weight", "U8", {{"l.weight.absmax", "F32", {2}}}},
      {"l.weight", "BF16", {{"l.weight.absmax", "U8", {2}}}},
      {"l.weight", "U8", {{"l.weight_scale_2", "F32", {}}}},
      {"l.weight", "U8", {{"l.weight_scale", "F8_E8M0", {8, 1}}}},
      {"l.W_q", "U8", {{"l.scale", "F16", {8, 1}}, {"l.zero", "F16", {8, 1}}}}};
  for (auto [name, type, all] : formats) {
    all.insert(all.begin(), {{name, type, {8, 8}}, {"head", "F32", {2, 2}}});
    write_input(all);
    EXPECT_TRUE(refused(pack(), '"' + name + "\" holds several quantized weights"));
    ASSERT_TRUE(succeeded(pack({"--exclude", "l.*"})));
    EXPECT_EQ(packed(), names{"head"});
  }
}

TEST_F(Quantized, OrdinaryTensorsWithSuchNamesArePacked) {
  write_input({{"norm.weight", "F32", {2, 2}},
               {"norm.scale", "F32", {1, 2}},
               {"scale_shift_proj", "F32", {2, 2}},
               {"scales.weight", "F32", {2, 2}},
               {"upscales", "F32", {2, 2}},
               {"bytes.weight", "U8", {2, 2}},
               {"bytes.weight_scale", "F32", {2}}});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_EQ(packed().size(), 5U);
}

TEST_F(Quantized, ATensorIncludedByNameIsPackedButNotRounded) {
  write_input({{"l.scales", "F32", {2, 2}}});
  for (const strings& flags :
       {strings{"--include", "l.*"}, {"--include", "l.scales", "--type", "bf16"}}) {
    ASSERT_TRUE(succeeded(pack(flags)));
    EXPECT_EQ(packed(), names{});
  }
  ASSERT_TRUE(succeeded(pack({"--include", "l.scales"})));
  EXPECT_EQ(packed(), names{"l.scales"});
}

TEST_F(Quantized, ScalesAreFoundInAnotherShard) {
  write_shards({{"l.weight", "F8_E4M3", {4, 4}}}, {{"l.scale", "F32", {1, 1}}});
  EXPECT_TRUE(refused(run({"pack", first, "out", "--type", "bf16"}), R"(the scales "l.scale")"));
  EXPECT_TRUE(contains(run({"pack", second, "out"}).out, "packed 0 tensors, copied 1"));
  EXPECT_TRUE(succeeded(run({"pack", first, "out", "--type", "bf16", "--exclude", "*.scale"})));

  write_file(second, "still downloading");
  EXPECT_TRUE(refused(run({"pack", first, "out", "--type", "bf16"}), "may have scales in another"));
  EXPECT_TRUE(succeeded(run({"pack", first, "out"})));
}

TEST_F(Quantized, ScalesAreFoundInTheIndexOfThisShard) {
  write_input({{"l.weight", "F8_E4M3", {4, 4}}});
  const std::string index = "model.safetensors.index.json";
  write_file(index, R"({"weight_map":{"l.weight":"in","l.weight_scale":"absent"}})");
  EXPECT_TRUE(refused(pack({"--type", "bf16"}), R"(the scales "l.weight_scale")"));
  for (const char* other : {R"({"weight_map":{"l.weight_scale":"absent"}})", "[]", "{"}) {
    write_file(index, other);
    EXPECT_TRUE(succeeded(pack({"--type", "bf16"}))) << other;
  }
}

TEST_F(Quantized, APatternMayMatchInAnotherShard) {
  write_shards({{"embed", "F32", {2, 2}}}, {{"l.weight", "F8_E4M3", {4, 4}}});
  EXPECT_TRUE(succeeded(run({"pack", second, "out", "--exclude", "*embed*", "--type", "f16"})));
  EXPECT_TRUE(succeeded(run({"pack", second, "out", "--include", "*embed*"})));
  EXPECT_TRUE(refused(run({"pack", second, "out", "--exclude", "*embde*"}), "matches no tensor"));
}

}  // namespace
}  // namespace tilepack::cli
