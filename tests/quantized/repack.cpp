// For owners_test.py: packs the files of a folder, and writes their real values as N rows of f32.
//
//     repack FOLDER SOURCE TYPE K N GROUP SCALE_TYPE ZERO_POINTS
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

namespace {

using namespace tilepack;
using byte_list = std::vector<char>;

transform_desc described(const std::string& source, data_type type, dim k, dim n,
                         const group_scales& scales) {
  const packed_layout panels{.type = type, .panel_width = 32, .scales = scales};
  const int bits = element_bits(type);
  if (source == "gguf") return presets::gguf_weights(type, k, n, panels);
  if (source == "matmul_nbits") return presets::matmul_nbits_weights(bits, k, n, scales, panels);
  if (source == "awq") return presets::awq_weights(k, n, scales, panels);
  if (source == "fp8_block") return presets::fp8_block_weights(k, n, scales, panels);
  if (source == "compressed_tensors") {
    return presets::compressed_tensors_weights(bits, k, n, scales, panels);
  }
  if (source.starts_with("gptq")) {
    transform_desc desc = presets::gptq_weights(bits, k, n, scales, panels);
    if (source == "gptq_v2") desc.src.format = source_format::gptq_v2;
    return desc;
  }
  if (source == "converted") {
    transform_desc desc{k, n, {type, source_order::n_by_k}, {data_type::f32}};
    desc.scales = block_values{scales.type, scales.k, 1};
    return desc;
  }
  return {k, n, {parse_data_type(source), source_order::n_by_k}, panels};
}

// A file that is missing is empty.
byte_list read_file(const std::filesystem::path& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  byte_list bytes(missing ? 0 : size);
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void repack(const std::filesystem::path& folder, const transform_desc& desc) {
  const byte_list src = read_file(folder / "src");
  const byte_list scales = read_file(folder / "scales");
  const byte_list zero_points = read_file(folder / "zero_points");
  const byte_list indices = read_file(folder / "indices");
  const transform packer(desc);
  byte_list packed(packer.required_bytes());
  packer.execute({.src = src.data(),
                  .dst = packed.data(),
                  .scales = scales.data(),
                  .zero_points = zero_points.data(),
                  .indices = indices.data()},
                 {src.size(), packed.size(), 0, scales.size(), zero_points.size(), indices.size()});

  transform_desc unpacking{desc.k, desc.n, {data_type::f32, source_order::n_by_k}, desc.dst};
  unpacking.kind = transform_kind::unpack;
  byte_list values(transform::required_bytes(unpacking));
  transform(unpacking).execute(packed.data(), packed.size(), values.data(), values.size());
  std::ofstream(folder / "values", std::ios::binary).write(values.data(), std::ssize(values));
}

}  // namespace

int main(int count, char** given) try {
  const std::vector<std::string> words(given, given + count);
  const group_scales scales{std::stoll(words.at(6)), parse_data_type(words.at(7)),
                            words.at(8) == "True"};
  repack(words.at(1), described(words.at(2), parse_data_type(words.at(3)), std::stoll(words.at(4)),
                                std::stoll(words.at(5)), scales));
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
