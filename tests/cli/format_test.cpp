// The packed file format. Users store these files: a change here needs a new format version.
#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using Format = program_test;

std::string zeros(std::size_t count) { return std::string(count, '\0'); }

TEST_F(Format, VersionThreeIsPinnedByteForByte) {
  std::string json = R"({"__metadata__":{"format":"pt"},)"
                     R"("bias":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                     R"("w":{"dtype":"BF16","shape":[3,3],"data_offsets":[4,22]},)"
                     R"("flag":{"dtype":"BOOL","shape":[],"data_offsets":[22,23]}})";
  json.resize(208, ' ');
  write_file("in", file_of(json, "1234AaBbCcDdEeFfGgHhIi\1"));
  ASSERT_TRUE(succeeded(pack({"--panel-width", "2"})));

  json = R"({"__metadata__":{"format":"pt","tilepack.checksum.bias":"87b1e526910fd7e1",)"
         R"("tilepack.checksum.flag":"e12ef9d2eb86ceeb","tilepack.checksum.w":"c6f53aa8d65dc234",)"
         R"("tilepack.format":"3","tilepack.tensor.w":)"
         R"("{\"dtype\":\"BF16\",\"layout\":{\"k_align\":2,\"k_group\":2,\"ld\":2,)"
         R"(\"panel_stride\":8,\"panel_width\":2,\"tail\":\"zero_filled\",\"type\":\"bf16\"},)"
         R"(\"order\":\"n_by_k\",\"shape\":[3,3]}"},)"
         R"("bias":{"data_offsets":[64,68],"dtype":"F32","shape":[1]},)"
         R"("flag":{"data_offsets":[68,69],"dtype":"BOOL","shape":[]},)"
         R"("w":{"data_offsets":[0,64],"dtype":"U8","shape":[64]}})";
  json.resize(568, ' ');
  const std::string first_panel = "AaBbDdEeCc" + zeros(2) + "Ff" + zeros(2);
  const std::string second_panel = "GgHh" + zeros(4) + "Ii" + zeros(6);
  EXPECT_EQ(read_file("out"), file_of(json, first_panel + second_panel + zeros(32) + "1234\1"));
}

TEST_F(Format, ScalesAndExpertsArePinned) {
  write_sparse_input(1, {2, 16, 70});
  ASSERT_TRUE(succeeded(pack({"--type", "u4", "--group-size", "64"})));
  EXPECT_EQ(loaded_file(read_file("out")).header.metadata.at("tilepack.tensor.0"),
            R"({"dtype":"F32","layout":{"k_align":8,"k_group":8,"ld":32,"panel_stride":2688,)"
            R"("panel_width":32,"scales":{"k":64,"type":"bf16","zero_points":true},)"
            R"("tail":"zero_filled","type":"u4"},"order":"n_by_k","shape":[2,16,70]})");
}

TEST_F(Format, BlocksInterleavingAndOrderArePinned) {
  write_file("in", file_of(R"({"w":{"dtype":"U8","shape":[3,5],"data_offsets":[0,15]}})",
                           "abcdefghijklmno"));
  ASSERT_TRUE(succeeded(pack({"--order", "k_by_n", "--panel-width", "4", "--k-group", "1",
                              "--k-block", "2", "--column-interleave", "2", "--keep-order"})));
  const loaded_file out(read_file("out"));
  const std::map<std::string, std::string> metadata{
      {"tilepack.order", R"(["w"])"},
      {"tilepack.tensor.w",
       R"({"dtype":"U8","layout":{"column_interleave":2,"k_align":1,"k_block":2,)"
       R"("k_block_stride":16,"k_group":1,"last_block":"shortened","ld":4,"panel_stride":8,)"
       R"("panel_width":4,"tail":"zero_filled","type":"u8"},"order":"k_by_n","shape":[3,5]})"}};
  for (const auto& [key, value] : metadata) EXPECT_EQ(out.header.metadata.at(key), value);
  const std::string first_block = "acbdfhgie" + zeros(3) + "j" + zeros(3);
  EXPECT_EQ(out.data("w"), first_block + "kmlno" + zeros(43));
}

TEST_F(Format, TheDefaultLayoutIsPinned) {
  write_input({{"w", "I8", {40, 6}}});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_EQ(loaded_file(read_file("out")).header.metadata.at("tilepack.tensor.w"),
            R"({"dtype":"I8","layout":{"k_align":4,"k_group":4,"ld":32,"panel_stride":256,)"
            R"("panel_width":32,"tail":"zero_filled","type":"s8"},)"
            R"("order":"n_by_k","shape":[40,6]})");
}

TEST_F(Format, RecordsEveryLayoutFlag) {
  write_input({{"w", "F16", {5, 7}}});
  ASSERT_TRUE(succeeded(pack({"--order", "K_BY_N", "--panel-width", "3", "--ld", "010",
                              "--panel-stride", "100", "--k-align", "8", "--k-group", "2", "--tail",
                              "Untouched", "--max-isa", "AVX2", "--verify"})));
  EXPECT_EQ(loaded_file(read_file("out")).header.metadata.at("tilepack.tensor.w"),
            R"({"dtype":"F16","layout":{"k_align":8,"k_group":2,"ld":10,"panel_stride":100,)"
            R"("panel_width":3,"tail":"untouched","type":"f16"},"order":"k_by_n","shape":[5,7]})");
}

TEST_F(Format, BytesThatTheLayoutSkipsAreZero) {
  // The first tensor leaves dirty memory behind for the second.
  write_input({{"dense", "F32", {4, 4}}, {"sparse", "F32", {1, 2}}});
  ASSERT_TRUE(succeeded(pack({"--order", "k_by_n", "--panel-width", "1", "--panel-stride", "4"})));
  const std::string source = loaded_file(read_file("in")).data("sparse");
  EXPECT_EQ(loaded_file(read_file("out")).data("sparse"),
            source.substr(0, 4) + zeros(12) + source.substr(4) + zeros(44));
}

TEST_F(Format, AlignsEveryTensorInTheFile) {
  write_input({{"1", "U8", {3}},
               {"2", "F16", {3}},
               {"packed 1", "I8", {3, 5}},
               {"4", "F32", {}},
               {"8", "F64", {1, 3}},
               {"packed 2", "BF16", {7, 3}}});
  ASSERT_TRUE(succeeded(pack({"--panel-width", "Automatic"})));
  const loaded_file out(read_file("out"));
  const std::map<std::string, std::size_t> alignments{
      {"2", 2}, {"4", 4}, {"8", 8}, {"packed 1", 64}, {"packed 2", 64}};
  for (const auto& [name, alignment] : alignments) {
    EXPECT_EQ((out.data_start + out.tensor(name).offset_bytes) % alignment, 0U) << name;
  }
}

TEST_F(Format, IsNotPackedTwice) {
  write_input({{"w", "F32", {2, 2}}});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_TRUE(refused(run({"pack", "out", "again"}), "already packed"));
}

TEST_F(Format, ReservesItsMetadataKeys) {
  write_input({}, {{"tilepack.note", "mine"}});
  EXPECT_TRUE(refused(pack(), R"("tilepack.note", but keys that start with "tilepack.")"));
}

}  // namespace
}  // namespace tilepack::cli
