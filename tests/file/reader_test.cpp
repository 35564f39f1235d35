// tilepack::file on what the program writes, and on what it did not.
#include <tilepack/file.h>

#include <cstring>
#include <tilepack/file.hpp>
#include <tilepack/tilepack.hpp>

#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;

// Whole numbers from -3 to 3, which every type holds.
float weight_at(dim matrix, dim k, dim n) {
  return static_cast<float>((matrix + k + 3 * n) % 7 - 3);
}

testing::AssertionResult is_refused(const std::string& path, status kind,
                                    const std::string& reason) {
  try {
    const file::model model(path);
    return testing::AssertionFailure() << "it opens";
  } catch (const error& cause) {
    if (cause.status() == kind) return contains(cause.what(), reason);
    return testing::AssertionFailure() << "another status: " << cause.what();
  }
}

class Reader : public program_test {
 protected:
  static constexpr dim k = 75;
  static constexpr dim n = 40;

  // "model" has "up.weight" in one shard, and three experts and a bias in another.
  static void write_model(data_type type) {
    fs::create_directory("model");
    const dtype stored = dtype_of(type);
    const auto data = [&](dim matrices) {
      std::vector<float> values;
      values.reserve(static_cast<std::size_t>(matrices * n * k));
      for (dim i = 0; i < matrices * n * k; ++i)
        values.push_back(weight_at(i / k / n, i % k, i / k % n));
      const transform_desc desc{
          1, std::ssize(values), {data_type::f32}, {.type = type, .k_group = 1}};
      std::string bytes(transform::required_bytes(desc), '\0');
      reference::pack(desc, values.data(), bytes.data());
      return bytes;
    };
    const std::size_t bytes = data(1).size();
    write_file("model/a.safetensors",
               serialize_header({{}, {{"up.weight", stored, {n, k}, 0, bytes}}}) + data(1));
    write_file("model/b.safetensors",
               serialize_header({{},
                                 {{"experts", stored, {3, n, k}, 0, 3 * bytes},
                                  {"up.bias", dtype_of(data_type::f32), {1}, 3 * bytes, 4}}}) +
                   data(3) + "bias");
    write_index("b.safetensors", "model");
  }

  static void write_index(const std::string& second, const std::string& folder = "packed") {
    write_file(folder + "/model.safetensors.index.json",
               R"({"weight_map":{"up.weight":"a.safetensors","experts":")" + second + "\"}}");
  }

  void SetUp() override {
    program_test::SetUp();
    write_model(data_type::f32);
    ASSERT_TRUE(succeeded(run({"pack", "model", "packed"})));
  }
};

TEST_F(Reader, ListsTheTensorsOfAllShards) {
  std::optional<file::model> first(std::in_place, "packed");
  const file::model model = *first;
  first.reset();
  fs::remove_all("packed");
  strings listed;
  for (const file::tensor& each : model.tensors()) listed.push_back(each.name);
  EXPECT_EQ(listed, (strings{"experts", "up.bias", "up.weight"}));

  const file::tensor& bias = model.at("up.bias");
  EXPECT_FALSE(bias.layout);
  EXPECT_EQ(std::string(static_cast<const char*>(bias.data), bias.size_bytes), "bias");
  const file::tensor& experts = model.at("experts");
  EXPECT_EQ(experts.dtype, "F32");
  EXPECT_EQ(experts.shape, (std::vector<dim>{3, n, k}));
  EXPECT_EQ(experts.size_bytes, 3 * experts.matrix_bytes);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(experts.data) % 64 + experts.matrix_bytes % 64, 0U);
  EXPECT_EQ(model.find("up"), nullptr);
  EXPECT_THROW(model.at("up"), error);
}

TEST_F(Reader, TheManualsExampleMultiplies) {
  const std::vector<float> x(k, 1);
  std::vector<float> y(n);
  // NOLINTBEGIN(bugprone-unchecked-optional-access): as short as the manual has it
  const tilepack::file::model model("packed");
  const tilepack::file::tensor& w = model.at("up.weight");
  const gemm product({/*m=*/1, w.n, w.k, data_type::f32, *w.layout, data_type::f32});
  std::vector<std::byte> scratch(product.scratch_bytes());
  product.execute(x.data(), w.data, y.data(), scratch.data());
  // NOLINTEND(bugprone-unchecked-optional-access)
  EXPECT_EQ(y[0], -5);
  EXPECT_EQ(y[1], 3);
}

// With the identity as A, the product is the weights.
void expect_to_multiply(const file::tensor& w, float tolerance) {
  const auto k = static_cast<std::size_t>(w.k);
  const auto n = static_cast<std::size_t>(w.n);
  std::vector<float> identity(k * k);
  for (std::size_t i = 0; i < k; ++i) identity[i * k + i] = 1;
  const gemm product(
      {w.k, w.n, w.k, data_type::f32, w.layout.value_or(packed_layout{}), data_type::f32});
  std::vector<std::byte> scratch(product.scratch_bytes());
  std::vector<float> result(k * n);
  const auto* data = static_cast<const std::byte*>(w.data);
  for (dim matrix = 0; matrix < w.matrices; ++matrix, data += w.matrix_bytes) {
    product.execute(identity.data(), data, result.data(), scratch.data());
    for (dim i = 0; i < w.k * w.n; ++i) {
      ASSERT_NEAR(result[static_cast<std::size_t>(i)], weight_at(matrix, i / w.n, i % w.n),
                  tolerance)
          << w.name << ", matrix " << matrix << ", element " << i;
    }
  }
}

TEST_F(Reader, WhateverIsPackedFromFloatsMultipliesInPlace) {
  using enum data_type;
  const std::vector<std::pair<std::string, float>> tolerances{
      {"", 0},         {"f32", 0},       {"f16", 0},     {"bf16", 0},
      {"int8", 0.02F}, {"uint8", 0.02F}, {"int4", 0.4F}, {"uint4", 0.25F},
      {"fp8", 0.13F},  {"e5m2", 0.25F},  {"mxfp4", 0},   {"int4 --group-size auto", 0.4F}};
  for (const data_type type : {f32, f16, bf16, f8_e4m3, f8_e5m2}) {
    write_model(type);
    for (const auto& [name, tolerance] : tolerances) {
      if (element_bits(type) == 8 && tolerance != 0) break;
      SCOPED_TRACE(to_string(type) + " to " + name);
      ASSERT_TRUE(succeeded(
          run_in_shell("tilepack pack model packed " + (name.empty() ? "" : "--type " + name))));
      const file::model model("packed");
      EXPECT_NO_THROW(expect_to_multiply(model.at("up.weight"), tolerance));
      EXPECT_NO_THROW(expect_to_multiply(model.at("experts"), tolerance));
    }
  }
}

TEST_F(Reader, RefusesDamagedAndForeignFiles) {
  EXPECT_TRUE(is_refused("absent", status::system_failure, "cannot open absent"));
  EXPECT_TRUE(is_refused("model", status::invalid_argument, "a.safetensors: it is not packed"));
  EXPECT_TRUE(is_refused(".", status::invalid_argument, "holds no .safetensors file"));
  EXPECT_TRUE(is_refused(std::string("packed\0x", 8), status::invalid_argument, "zero byte"));

  const std::string intact = read_file("packed/a.safetensors");
  const auto with = [&](const std::string& part, const std::string& replacement) {
    write_file("one", std::string(intact).replace(intact.find(part), part.size(), replacement));
    return "one";
  };
  EXPECT_TRUE(is_refused(with(R"(format":"3)", R"(format":"4)"), status::unsupported, "newer"));
  EXPECT_TRUE(is_refused(with(R"(format":"3)", R"(format":"2)"), status::invalid_argument, "key"));
  EXPECT_TRUE(is_refused(with("checksum.up", "checksum.on"), status::invalid_argument, "missing"));
  EXPECT_TRUE(is_refused(with(R"(k\",\"shape\":[40)", R"(k\",\"shape\":[39)"),
                         status::invalid_argument, R"(tensor "up.weight" is damaged)"));

  write_file("one", intact.substr(0, intact.size() - 1));
  EXPECT_TRUE(is_refused("one", status::invalid_argument, "truncated"));
  write_file("one", intact.substr(0, intact.size() - 1) + "!");
  EXPECT_TRUE(is_refused("one", status::invalid_argument, R"(tensor "up.weight" is damaged)"));
  EXPECT_EQ(file::model("one", {.verify_checksums = false}).tensors().size(), 1U);
}

TEST_F(Reader, FollowsNoShardsNameOutOfTheFolder) {
  fs::copy("packed/b.safetensors", "b.safetensors");
  const std::string absolute = fs::absolute("b.safetensors");
  for (const std::string name : {"../b.safetensors", "./../b.safetensors", "..", "",
                                 "b.safetensors\\u0000", absolute.c_str()}) {
    write_index(name);
    const std::string reason = "must be the name of a file in the same folder";
    EXPECT_TRUE(is_refused("packed", status::invalid_argument, reason)) << name;
    EXPECT_TRUE(refused(run({"unpack", "packed", "back"}), reason)) << name;
  }
  write_index("a.safetensors");
  EXPECT_TRUE(is_refused("packed", status::invalid_argument, "which does not hold it"));
  write_index("c.safetensors");
  EXPECT_TRUE(is_refused("packed", status::system_failure, "c.safetensors: No such file"));
}

TEST_F(Reader, GivesTheSameInC) {
  ASSERT_TRUE(succeeded(run({"pack", "model", "packed", "--type", "uint4", "--group-size", "64"})));
  tilepack_file* opened = nullptr;
  ASSERT_EQ(tilepack_file_open("packed", 0, &opened), TILEPACK_OK);
  const tilepack_file_tensor* found = nullptr;
  const tilepack_file_tensor* first = nullptr;
  ASSERT_EQ(tilepack_file_find(opened, "experts", &found), TILEPACK_OK);
  ASSERT_EQ(tilepack_file_tensor_at(opened, 0, &first), TILEPACK_OK);
  EXPECT_EQ(found, first);
  EXPECT_EQ(std::vector(found->shape, found->shape + found->rank), (std::vector<dim>{3, n, k}));
  EXPECT_EQ(std::tuple(found->is_packed, found->order, found->k, found->n, found->matrices),
            std::tuple(1, TILEPACK_N_BY_K, k, n, 3));
  const tilepack_group_scales& scales = found->layout.scales;
  EXPECT_EQ(std::tuple(found->layout.type, scales.present, scales.k, scales.zero_points),
            std::tuple(TILEPACK_U4, 1, 64, 1));
  const file::model model("packed");
  ASSERT_EQ(found->size_bytes, model.at("experts").size_bytes);
  EXPECT_EQ(std::memcmp(found->data, model.at("experts").data, found->size_bytes), 0);

  EXPECT_EQ(tilepack_file_tensor_at(opened, 3, &found), TILEPACK_INVALID_ARGUMENT);
  EXPECT_EQ(tilepack_file_find(opened, nullptr, &found), TILEPACK_INVALID_ARGUMENT);
  EXPECT_EQ(tilepack_file_find(opened, "down", &found), TILEPACK_INVALID_ARGUMENT);
  EXPECT_STREQ(tilepack_last_error(), R"(packed has no tensor "down")");
  tilepack_file_close(opened);
  EXPECT_EQ(tilepack_file_open("absent", 0, &opened), TILEPACK_SYSTEM_FAILURE);
  EXPECT_EQ(opened, nullptr);
  EXPECT_EQ(tilepack_file_open("packed", 2, &opened), TILEPACK_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace tilepack::cli
