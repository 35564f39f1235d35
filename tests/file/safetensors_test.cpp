// The header reader and writer, on bytes in memory.
#include "src/file/safetensors.hpp"

#include "src/cli/message.hpp"
#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

std::string complaint(const std::string& file) {
  try {
    parse_header(file, file.size());
    return "accepted";
  } catch (const failure& cause) {
    return cause.what();
  }
}

std::string entry(const std::string& type, const std::string& shape, const std::string& offsets) {
  return R"({"dtype":)" + type + R"(,"shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

std::string bytes_at(int begin, int end) {
  return entry(R"("U8")", "[" + std::to_string(end - begin) + "]",
               "[" + std::to_string(begin) + "," + std::to_string(end) + "]");
}

TEST(Header, ListsTensorsInTheOrderOfTheirData) {
  const loaded_file file(file_of(R"({"a":)" + bytes_at(2, 5) + R"(,"b":)" + bytes_at(0, 2) +
                                     R"(,"c":)" + bytes_at(2, 2) + "}  ",
                                 "bbaaa"));
  strings tensor_names;
  for (const tensor_entry& tensor : file.header.tensors) tensor_names.push_back(tensor.name);
  EXPECT_EQ(tensor_names, (strings{"b", "c", "a"}));
  EXPECT_EQ(file.data("a"), "aaa");
}

TEST(Header, AcceptsWhatTheOfficialReaderDoes) {
  for (const char* json :
       {"{}", " {}\n", R"({"__metadata__":null})",
        R"({"":{"dtype":"U8","shape":[0,18446744073709551615],"data_offsets":[0,0],"x":[{}]}})"}) {
    EXPECT_EQ(complaint(file_of(json)), "accepted") << json;
  }
}

TEST(Header, RefusesBadJson) {
  const std::map<std::string, std::string> cases{
      {"", "not valid JSON"},
      {"{", "not valid JSON"},
      {"{} x", "not valid JSON at byte 4"},
      {std::string("{}\0x", 4), "a zero byte"},
      {"{\"\xff\":1}", "UTF-8"},
      {R"({"\ud800":1})", "surrogate"},
      {R"({"a":1e999})", "number overflow"},
      {"[]", "the header is an array"},
      {R"({"a":1,"\u0061":2})", R"(key "a" twice)"},
      {R"({"a":{"shape":[],"shape":[]}})", R"(key "shape" twice)"},
      {R"({"__metadata__":{"k":"1","k":"2"}})", R"(key "k" twice)"},
      {R"({"__metadata__":[]})", "__metadata__ is an array"},
      {R"({"__metadata__":{"k":1}})", R"(metadata "k" is 1; it must be a string)"},
  };
  for (const auto& [json, reason] : cases) {
    EXPECT_TRUE(contains(complaint(file_of(json)), reason)) << json;
  }
}

TEST(Header, RefusesBadEntries) {
  const std::string u8 = R"("U8")";
  const std::map<std::string, std::string> cases{
      {"3", "its entry is 3"},
      {R"({"shape":[4],"data_offsets":[0,4]})", "dtype is missing"},
      {R"({"dtype":"U8","data_offsets":[0,4]})", "shape is missing"},
      {R"({"dtype":"U8","shape":[4]})", "data_offsets is missing"},
      {entry(R"("u8")", "[4]", "[0,4]"), R"(dtype is "u8")"},
      {entry("8", "[4]", "[0,4]"), "dtype is 8"},
      {entry(u8, "4", "[0,4]"), "shape is 4"},
      {entry(u8, "[-4]", "[0,4]"), "shape holds -4"},
      {entry(u8, "[4.0]", "[0,4]"), "shape holds 4.0"},
      {entry(u8, "[[4]]", "[0,4]"), "shape holds an array"},
      {entry(u8, "[18446744073709551616]", "[0,4]"), "shape holds 1.8"},
      {entry(u8, "[4294967296,4294967296]", "[0,0]"), "the size of its shape overflows"},
      {entry(R"("F32")", "[4611686018427387905]", "[0,4]"), "the size of its shape overflows"},
      {entry(R"("F4")", "[7]", "[0,4]"), "7 elements of F4 do not fill whole bytes"},
      {entry(u8, "[4]", "[4]"), "data_offsets has 1 numbers"},
      {entry(u8, "[4]", "[-1,3]"), "data_offsets holds -1"},
      {entry(u8, "[5]", "[0,4]"), "data_offsets is [0, 4], but its shape and dtype take 5"},
      {entry(u8, "[4]", "[18446744073709551614,2]"), "data_offsets is [18446744073709551614, 2]"},
  };
  for (const auto& [json, reason] : cases) {
    EXPECT_TRUE(
        contains(complaint(file_of(R"({"a":)" + json + "}", "1234")), R"(tensor "a": )" + reason))
        << json;
  }
}

TEST(Header, RequiresTensorsToCoverTheDataExactly) {
  const auto with_second = [](int begin, int end) {
    return complaint(
        file_of(R"({"a":)" + bytes_at(0, 2) + R"(,"b":)" + bytes_at(begin, end) + "}", "1234"));
  };
  EXPECT_EQ(with_second(2, 4), "accepted");
  EXPECT_TRUE(contains(with_second(1, 4), "may not overlap"));
  EXPECT_TRUE(contains(with_second(3, 4), "may not leave holes"));
  EXPECT_TRUE(contains(with_second(2, 3), "trailing bytes"));
  EXPECT_TRUE(contains(with_second(2, 5), "ends at byte 5, but the data has 4"));
}

TEST(Header, RefusesEveryTruncation) {
  const std::string file = file_of(R"({"a":)" + bytes_at(0, 4) + "}", "1234");
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_TRUE(contains(complaint(file.substr(0, size)), size < 8 ? "too few" : "truncated"));
  }
}

TEST(Header, RefusesALengthOverTheLimitBeforeReadingIt) {
  EXPECT_EQ(data_start_bytes({"\x00\xe1\xf5\x05\0\0\0\0", 8}, 200'000'000), 100'000'008U);
  EXPECT_THROW(data_start_bytes({"\x01\xe1\xf5\x05\0\0\0\0", 8}, 200'000'000), failure);
  EXPECT_TRUE(contains(complaint(std::string(8, '\xff')), "the limit is 100000000"));
}

TEST(Header, LimitsNestingAndValues) {
  const auto nested = [](std::size_t depth) {
    return complaint(file_of(std::string(depth, '[') + std::string(depth, ']')));
  };
  EXPECT_TRUE(contains(nested(8), "the header is an array"));
  EXPECT_TRUE(contains(nested(9), "limit of 8 levels"));
  EXPECT_TRUE(contains(nested(1'000'000), "limit of 8 levels"));

  std::string values = "[0";
  for (int i = 1; i < 2'000'000; ++i) values += ",0";
  EXPECT_TRUE(contains(complaint(file_of(values + "]")), "limit of 2000000"));
}

TEST(Header, KeepsComplaintsShort) {
  const std::string long_text(100'000, 'x');
  EXPECT_LT(complaint(file_of("{\"" + long_text)).size(), 400U);
  EXPECT_LT(complaint(file_of("{\"" + long_text + "\":1}")).size(), 400U);
}

TEST(Header, IsNotWrittenOverTheLimit) {
  file_header header;
  // Each is written as six characters.
  header.metadata["k"] = std::string(file::max_header_bytes / 6, '\x01');
  EXPECT_THROW(serialize_header(header), failure);
}

}  // namespace
}  // namespace tilepack::cli
