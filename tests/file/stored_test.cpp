// Files of formats 1 and 2, as the program wrote them then.
#include <cstring>
#include <tilepack/file.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using Stored = program_test;

std::string stored(const std::string& name) { return STORED_FILES "/" + name + ".safetensors"; }

TEST_F(Stored, UnpackAsTheyDid) {
  const std::map<std::string, std::string> results{{"format1", "plain"},
                                                   {"format2", "plain"},
                                                   {"format2_s4", "unpacked_s4"},
                                                   {"format2_f4", "unpacked_f4"}};
  for (const auto& [packed, plain] : results) {
    const outcome result = run({"unpack", stored(packed), packed, "--verify"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_TRUE(contains(result.out, "data has no checksum"));
    EXPECT_TRUE(read_file(packed) == read_file(stored(plain))) << packed;
  }
}

TEST_F(Stored, OpenWithEveryTensor) {
  const loaded_file plain(read_file(stored("plain")));
  for (const char* name : {"format1", "format2"}) {
    const file::model model(stored(name));
    ASSERT_EQ(model.tensors().size(), 5U);
    for (const file::tensor& each : model.tensors()) {
      const tensor_entry& original = plain.tensor(each.name);
      EXPECT_EQ(each.dtype, original.type.name);
      EXPECT_EQ(each.layout.has_value(), each.shape.size() == 2);
      std::string bytes(original.size_bytes, '\0');
      if (each.layout) {
        const source_layout source{original.type.holds.value_or(data_type{}), each.order};
        transform(inverse({each.k, each.n, source, *each.layout}))
            .execute(each.data, each.size_bytes, bytes.data(), bytes.size());
      } else {
        std::memcpy(bytes.data(), each.data, each.size_bytes);
      }
      EXPECT_EQ(bytes, plain.data(each.name)) << name << " " << each.name;
    }
  }
}

TEST_F(Stored, AreRefusedIfARecordWouldDropElements) {
  for (const char* shape : {"[4,6]", "[5,5]"}) {
    std::string bytes = read_file(stored("format1"));
    write_file("out", bytes.replace(bytes.find("[5,6]"), 5, shape));
    EXPECT_TRUE(refused(unpack(), R"(tensor "up.weight": it or its record is damaged)"));
  }
}

TEST_F(Stored, AreRefusedIfARecordNeedsALaterFormat) {
  std::string bytes = read_file(stored("format2"));
  const std::string version = R"("tilepack.format":")";
  bytes[bytes.find(version) + version.size()] = '1';
  write_file("out", bytes);
  EXPECT_TRUE(refused(unpack(), "it needs format 2"));
}

}  // namespace
}  // namespace tilepack::cli
