// What `tilepack unpack` gives back, also after `pack --type`, and what it refuses.
#include <sys/resource.h>

#include <tuple>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using names = std::set<std::string>;

strings names_in_order(const loaded_file& file) {
  strings all;
  for (const tensor_entry& tensor : file.header.tensors) all.push_back(tensor.name);
  return all;
}

class Unpack : public program_test {
 protected:
  // Packs one matrix into "out", for a test to damage.
  void pack_one_matrix() {
    write_input({{"w", "BF16", {40, 6}}, {"b", "F32", {4}}});
    ASSERT_TRUE(succeeded(pack()));
    intact_ = read_file("out");
  }

  outcome unpack_with(const std::function<void(file_header&)>& damage) const {
    loaded_file file(intact_);
    damage(file.header);
    write_file("out", serialize_header(file.header) + intact_.substr(file.data_start));
    return unpack();
  }

  outcome unpack_with_key(const std::string& key, const std::string& value) const {
    return unpack_with([&](file_header& header) { header.metadata[key] = value; });
  }

  outcome unpack_with_record(const std::string& part, const std::string& replacement) const {
    return unpack_with([&](file_header& header) {
      std::string& record = header.metadata.at("tilepack.tensor.w");
      record.replace(record.find(part), part.size(), replacement);
    });
  }

 private:
  std::string intact_;
};

TEST_F(Unpack, GivesBackEveryTensorWhateverTheLayout) {
  write_input({{"odd", "U8", {3}},
               {"重み", "BF16", {70, 33}},
               {"empty", "F32", {0, 5}},
               {"bytes", "U8", {65, 67}},
               {"floats", "F32", {17, 19}},
               {"wide", "F64", {2, 2}},
               {"nibbles", "F4", {2, 2}},
               {"one", "F8_E5M2", {1, 1}}},
              {{"clé", "値\n"}});
  const loaded_file in(read_file("in"));
  const std::vector<strings> layouts{
      {},
      {"--order", "k_by_n", "--panel-width", "automatic", "--k-group", "1"},
      {"--panel-width", "5", "--ld", "7", "--panel-stride", "999", "--tail", "untouched"},
      {"--k-group", "16", "--tail", "narrowed", "--k-block", "32"},
      {"--k-block", "8", "--last-block", "full_stride", "--column-interleave", "4"}};
  for (const strings& flags : layouts) {
    SCOPED_TRACE(testing::PrintToString(flags));
    ASSERT_TRUE(succeeded(pack(flags)));
    const outcome result = unpack({"--verify"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_TRUE(result.out.starts_with("unpacked 4 tensors (")) << result.out;
    const loaded_file back(read_file("back"));
    EXPECT_EQ(back.header.metadata, in.header.metadata);
    EXPECT_EQ(back.header.tensors.size(), in.header.tensors.size());
    for (const tensor_entry& tensor : in.header.tensors) {
      EXPECT_EQ(back.tensor(tensor.name).type.name, tensor.type.name);
      EXPECT_EQ(back.tensor(tensor.name).shape, tensor.shape);
      EXPECT_TRUE(back.data(tensor.name) == in.data(tensor.name)) << tensor.name;
    }
  }
}

TEST_F(Unpack, OrdersTensorsAsTheOfficialWriterOrAsRecorded) {
  write_input({{"z", "U8", {3}}, {"y", "F32", {2, 2}}, {"a", "I8", {2, 2}}, {"x", "F32", {2}}});
  ASSERT_TRUE(succeeded(pack()));
  ASSERT_TRUE(succeeded(unpack()));
  EXPECT_EQ(names_in_order(loaded_file(read_file("back"))), (strings{"x", "y", "a", "z"}));

  ASSERT_TRUE(succeeded(pack({"--keep-order"})));
  ASSERT_TRUE(succeeded(unpack()));
  const loaded_file back(read_file("back"));
  EXPECT_EQ(names_in_order(back), (strings{"z", "y", "a", "x"}));
  EXPECT_TRUE(back.header.metadata.empty());
}

TEST_F(Unpack, TakesAFileWithNothingInIt) {
  write_file("in", file_of("{}"));
  ASSERT_TRUE(succeeded(pack()));
  ASSERT_TRUE(succeeded(unpack()));
  EXPECT_EQ(read_file("back"), file_of("{}"));
}

TEST_F(Unpack, RefusesAPlainFileAndANewerFormat) {
  pack_one_matrix();
  EXPECT_TRUE(refused(run({"unpack", "in", "back"}), "in: it is not packed"));
  EXPECT_TRUE(refused(unpack_with_key("tilepack.format", "4"), R"("4", but this release reads)"));
  EXPECT_TRUE(refused(unpack_with_key("tilepack.new", ""), R"("tilepack.new", which this)"));
  EXPECT_TRUE(refused(unpack_with_record("{", R"({"scales":1,)"), R"(the field "scales")"));
  EXPECT_TRUE(refused(unpack_with_record(R"("ld")", R"("x":1,"ld")"), R"(the field "x")"));
  EXPECT_EQ(files(), (names{"in", "out"}));
}

TEST_F(Unpack, RefusesADamagedRecord) {
  pack_one_matrix();
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"}", "", R"(the record of tensor "w" is damaged: it is not valid JSON)"},
      {R"("ld":32,)", "", "ld is missing"},
      {R"("ld":32)", R"("ld":32,"ld":32)", "twice"},
      {R"("ld":32)", R"("ld":-1)", "ld is -1; it must be an integer from 1"},
      {R"("ld":32)", R"("ld":18446744073709551614)", "it must be an integer from 1"},
      {R"("ld":32)", R"("ld":"32")", "it must be an integer from 1"},
      {R"("ld":32)", R"("ld":3)", "dst.ld is 3"},
      {R"("n_by_k")", "7", "order is 7; it must be a string"},
      {"zero_filled", "folded", "narrowed"},
      {"BF16", "F64", "never packed"},
      {"BF16", "I8", "I8 is never converted"},
      {"[40,6]", "[240]", "shape must have two"},
      {"[40,6]", "[9223372036854775807,40,6]", "overflows 64 bits"},
      {"[40,6]", "[40,0]", "shape must have two"},
      {"[40,6]", "[18446744073709551614,6]", "shape must have two"},
      {R"("ld")", R"("scales":{},"ld")", "zero_points is missing"}};
  for (const auto& [part, replacement, reason] : cases) {
    EXPECT_TRUE(refused(unpack_with_record(part, replacement), reason)) << replacement;
  }
  EXPECT_TRUE(refused(unpack_with_key("tilepack.tensor.w", "[]"), "it must be an object"));
  EXPECT_TRUE(refused(unpack_with_key("tilepack.tensor.gone", "{}"), "no such tensor"));
  for (const char* order : {"{}", R"(["w"])", R"(["w","w"])", R"(["w",1])", R"(["w","b","c"])"}) {
    EXPECT_TRUE(refused(unpack_with_key("tilepack.order", order), "names each tensor once"));
  }
  EXPECT_EQ(files(), (names{"in", "out"}));
}

TEST_F(Unpack, RefusesARecordThatDisagreesWithTheBytes) {
  pack_one_matrix();
  write_file("back", "old");
  EXPECT_TRUE(refused(unpack_with_record("[40,6]", "[4000000000,6]"), "but the tensor has 768"));
  // These need as many bytes, and would drop a column or a row.
  EXPECT_TRUE(refused(unpack_with_record("[40,6]", "[39,6]"), "\"w\" is damaged"));
  EXPECT_TRUE(refused(unpack_with_record("[40,6]", "[40,5]"), "\"w\" is damaged"));
  const auto reshape = [](file_header& header) { header.tensors.front().shape = {2, 384}; };
  EXPECT_TRUE(refused(unpack_with(reshape), "the tensor is 2-D U8, but a packed one is 1-D U8"));
  EXPECT_EQ(files(), (names{"back", "in", "out"}));
  EXPECT_EQ(read_file("back"), "old");
}

TEST_F(Unpack, GivesBackAHeaderAsItWasSpelt) {
  const std::string tensor = R"("w":{"dtype":"U8","shape":[2,2],"data_offsets":[0,4]}})";
  for (const std::string start :
       {R"({"__metadata__":{},)", R"({"__metadata__":{"z":"","a":""},)", "{ "}) {
    write_file("in", file_of(start + tensor, "abcd"));
    ASSERT_TRUE(succeeded(pack()));
    ASSERT_TRUE(succeeded(unpack()));
    EXPECT_EQ(read_file("back"), read_file("in"));
  }
}

TEST_F(Unpack, WritesItsOutputWholeOrNotAtAll) {
  write_input({{"w", "F32", {64, 64}}});
  ASSERT_TRUE(succeeded(pack()));
  EXPECT_TRUE(refused(run({"unpack", "out", "./out", "--force"}), "is the input file"));
  const auto limit_file_size = [] {
    const rlimit limit{8192, 8192};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  };
  EXPECT_TRUE(refused(run({"unpack", "out", "back"}, limit_file_size), "back: File too large"));
  EXPECT_EQ(files(), (names{"in", "out"}));
}

using Convert = program_test;

// An f32 matrix of 1, -2.5, 1 + 3/256 and 6.
std::string four_floats(const std::string& shape) {
  return file_of(R"({"w":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":[0,16]}})",
                 std::string("\0\0\x80\x3f\0\0\x20\xc0\0\x80\x81\x3f\0\0\xc0\x40", 16));
}

TEST_F(Convert, RoundsAndComesBackInTheNewType) {
  write_file("in", four_floats("[1,4]"));
  EXPECT_TRUE(contains(pack({"--type", "bf16", "--verify"}).out,
                       "verified), converted 1 to bf16, copied 0"));
  const outcome result = unpack({"--verify"});
  EXPECT_TRUE(result.out.starts_with("1 tensor that was F32 is now BF16: ")) << result.out;
  const loaded_file back(read_file("back"));
  EXPECT_EQ(back.tensor("w").type.name, "BF16");
  EXPECT_EQ(back.data("w"), "\x80\x3f\x20\xc0\x82\x3f\xc0\x40");
}

TEST_F(Convert, IsUndoneIfLossless) {
  // No NaN: a conversion would quiet it.
  const std::string tensors = R"({"a":{"dtype":"BF16","shape":[3,1],"data_offsets":[0,6]},)"
                              R"("b":{"dtype":"F8_E4M3","shape":[2,2],"data_offsets":[6,10]}})";
  write_file("in", file_of(tensors, "AaBbCc\x01\x80\x7e\xc2"));
  ASSERT_TRUE(succeeded(pack({"--type", "f32"})));
  const outcome result = unpack();
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(result.out.starts_with("unpacked 2 tensors")) << result.out;
  const loaded_file back(read_file("back"));
  EXPECT_EQ(back.tensor("a").type.name, "BF16");
  EXPECT_EQ(back.tensor("b").type.name, "F8_E4M3");
  EXPECT_EQ(back.data("a") + back.data("b"), "AaBbCc\x01\x80\x7e\xc2");
}

TEST_F(Convert, LeavesIntegersExponentsAndCopiedTensorsAlone) {
  write_input({{"w", "F16", {2, 2}},
               {"same", "BF16", {2, 2}},
               {"integers", "I8", {2, 2}},
               {"exponents", "F8_E8M0", {2, 2}},
               {"bias", "F32", {2}},
               {"excluded", "F32", {2, 2}}});
  const outcome result = pack({"--type", "BF16", "--exclude", "excluded"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "converted 1 to bf16, copied 2"));
  ASSERT_TRUE(succeeded(unpack()));
  const loaded_file in(read_file("in"));
  const loaded_file back(read_file("back"));
  for (const char* name : {"same", "integers", "exponents", "bias", "excluded"}) {
    EXPECT_EQ(back.tensor(name).type.name, in.tensor(name).type.name) << name;
    EXPECT_EQ(back.data(name), in.data(name)) << name;
  }
}

TEST_F(Convert, RefusesAPairThatTheLibraryLacks) {
  write_input({{"w", "F8_E4M3", {2, 2}}});
  const outcome result = pack({"--type", "s8"});
  EXPECT_TRUE(refused(result, R"(tensor "w": )"));
  EXPECT_TRUE(contains(result.err, "f8_e4m3"));
  EXPECT_EQ(files(), names{"in"});
}

}  // namespace
}  // namespace tilepack::cli
