// Quantized checkpoints, whole and in shards: their scales are never taken for weights, or dropped.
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

TEST_F(Quantized, ScalesAreCopiedOrRefused) {
  for (const std::string scales : {"l.weight_scale_inv", "l.weight_scale", "l.scale", "l.scales",
                                   "l.weight_zero_point", "l.weight._scale"}) {
    write_input({{"l.weight", "F8_E4M3", {4, 4}}, {scales, "F32", {4, 1}}});
    EXPECT_TRUE(refused(pack(), '"' + scales + "\" holds scales or zero points"));
    EXPECT_EQ(files(), names{"in"});
    ASSERT_TRUE(succeeded(pack({"--exclude", scales})));
    EXPECT_EQ(packed(), names{"l.weight"});
    EXPECT_EQ(loaded_file(read_file("out")).data(scales),
              loaded_file(read_file("in")).data(scales));
    std::filesystem::remove("out");
  }
}

TEST_F(Quantized, Fp8IsWidenedOnlyIfItsScalesAreExcluded) {
  for (const std::vector<std::uint64_t>& shape : {std::vector<std::uint64_t>{1, 1}, {4}, {}}) {
    write_input({{"l.weight", "F8_E4M3", {4, 4}}, {"l.weight_scale_inv", "F32", shape}});
    EXPECT_TRUE(refused(pack({"--type", "bf16"}),
                        R"(tensor "l.weight" has the scales "l.weight_scale_inv", which --type)"));
    EXPECT_TRUE(refused(pack({"--type", "bf16", "--include", "*.weight"}), "has the scales"));
    EXPECT_TRUE(succeeded(pack({"--type", "bf16", "--exclude", "*.weight_scale_inv"})));
  }
  EXPECT_TRUE(succeeded(pack({"--type", "f8_e4m3"})));
}

TEST_F(Quantized, WordsOfSeveralWeightsAreRefused) {
  const std::vector<std::tuple<std::string, std::string, tensor_list>> formats{
      {"l.qweight", "I32", {{"l.qzeros", "I32", {1, 1}}, {"l.scales", "F16", {1, 8}}}},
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
               {"scale_shift_table", "F32", {2, 2}},
               {"scales.weight", "F32", {2, 2}},
               {"upscales", "F32", {2, 2}},
               {"bytes.weight", "U8", {2, 2}},
               {"bytes.weight_scale", "F32", {2}}});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_EQ(packed().size(), 6U);
}

TEST_F(Quantized, ATensorIncludedByNameIsPackedButNotRounded) {
  write_input({{"l.scales", "F32", {2, 2}}});
  EXPECT_TRUE(refused(pack({"--include", "l.*"}), R"(copy it with --exclude "*.scales")"));
  EXPECT_TRUE(refused(pack({"--include", "l.scales", "--type", "bf16"}), "holds scales"));
  ASSERT_TRUE(succeeded(pack({"--include", "l.scales"})));
  EXPECT_EQ(packed(), names{"l.scales"});
}

TEST_F(Quantized, ScalesAreFoundInAnotherShard) {
  write_shards({{"l.weight", "F8_E4M3", {4, 4}}}, {{"l.scale", "F32", {1, 1}}});
  EXPECT_TRUE(refused(run({"pack", first, "out", "--type", "bf16"}), R"(the scales "l.scale")"));
  EXPECT_TRUE(refused(run({"pack", second, "out"}), "holds scales"));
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

TEST_F(Quantized, AnExclusionMayMatchInAnotherShard) {
  write_shards({{"embed", "F32", {2, 2}}}, {{"l.weight", "F8_E4M3", {4, 4}}});
  EXPECT_TRUE(succeeded(run({"pack", second, "out", "--exclude", "*embed*", "--type", "f16"})));
  EXPECT_TRUE(refused(run({"pack", second, "out", "--exclude", "*embde*"}), "matches no tensor"));
}

TEST_F(Quantized, ExpertsAndTheirScalesAreCopiedWhole) {
  write_input({{"experts", "BF16", {4, 64, 32}},
               {"up_blocks", "U8", {4, 8, 2, 16}},
               {"up_scales", "U8", {4, 8, 2}}});
  EXPECT_TRUE(
      contains(pack({"--type", "s8"}).out, "packed 0 tensors, converted 0 to s8, copied 3"));
  const loaded_file in(read_file("in"));
  const loaded_file out(read_file("out"));
  for (const tensor_entry& tensor : in.header.tensors) {
    EXPECT_TRUE(out.data(tensor.name) == in.data(tensor.name)) << tensor.name;
  }
}

}  // namespace
}  // namespace tilepack::cli
