#include "src/file/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <tuple>

#include "src/file/json_fields.hpp"
#include "src/file/message.hpp"
#include "src/file/strict_json.hpp"

namespace tilepack::file {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "the length field is copied as it is");

constexpr std::string_view metadata_key = "__metadata__";
constexpr std::size_t official_alignment_bytes = 8;

std::map<std::string, std::string> parse_metadata(const json& object) {
  if (object.is_null()) return {};  // The official reader takes it.
  if (!object.is_object()) fail(metadata_key, " is ", describe(object), "; it must be an object");
  std::map<std::string, std::string> metadata;
  for (const auto& [key, value] : object.items()) {
    if (!value.is_string()) {
      fail("metadata ", quote(key), " is ", describe(value), "; it must be a string");
    }
    metadata.emplace(key, value.get<std::string>());
  }
  return metadata;
}

std::uint64_t multiply(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("the size of its shape overflows 64 bits");
  return product;
}

std::uint64_t shape_bytes(const std::vector<std::uint64_t>& shape, const dtype& type) {
  std::uint64_t elements = 1;
  for (const std::uint64_t extent : shape) elements = multiply(elements, extent);
  const std::uint64_t bits = multiply(elements, type.bits);
  if (bits % 8 != 0) fail(elements, " elements of ", type.name, " do not fill whole bytes");
  return bits / 8;
}

tensor_entry parse_tensor(const std::string& name, const json& entry) try {
  if (!entry.is_object()) fail("its entry is ", describe(entry), "; it must be an object");
  tensor_entry tensor{name, parse_dtype(field(entry, "dtype")), parse_numbers(entry, "shape")};
  tensor.size_bytes = shape_bytes(tensor.shape, tensor.type);

  const auto offsets = parse_numbers(entry, "data_offsets");
  if (offsets.size() != 2) fail("data_offsets has ", offsets.size(), " numbers; it must have 2");
  if (offsets[1] < offsets[0] || offsets[1] - offsets[0] != tensor.size_bytes) {
    fail("data_offsets is [", offsets[0], ", ", offsets[1], "], but its shape and dtype take ",
         tensor.size_bytes, " bytes");
  }
  tensor.offset_bytes = offsets[0];
  return tensor;
} catch (const failure& cause) {
  fail("tensor ", quote(name), ": ", cause.what());
}

void check_coverage(const std::vector<tensor_entry>& tensors, std::uint64_t data_bytes) {
  std::uint64_t covered = 0;
  for (const tensor_entry& tensor : tensors) {
    const std::uint64_t end = tensor.offset_bytes + tensor.size_bytes;
    if (end > data_bytes) {
      fail("tensor ", quote(tensor.name), " ends at byte ", end, ", but the data has ", data_bytes,
           " bytes; the file is truncated or its offsets are wrong");
    }
    if (tensor.offset_bytes != covered) {
      fail("tensor ", quote(tensor.name), " starts at byte ", tensor.offset_bytes,
           ", but the data before it ends at ", covered, "; tensors may not ",
           tensor.offset_bytes < covered ? "overlap" : "leave holes");
    }
    covered = end;
  }
  if (covered != data_bytes) {
    fail("the data has ", data_bytes, " bytes, but the tensors end at ", covered,
         "; trailing bytes are not allowed");
  }
}

// Only for a file with no valid length, since a length can start with any of these bytes.
const char* other_format(std::string_view file_start) {
  if (file_start.starts_with("GGUF")) return "a GGUF file";
  if (file_start.starts_with("PK\3\4")) return "a zip archive, such as a PyTorch checkpoint";
  if (file_start[0] == '\x80' && file_start[1] >= 2 && file_start[1] <= 5) return "a pickle";
  // Protobuf's tags of ir_version, and then of producer_name, graph or opset_import.
  if (file_start[0] == '\x08' &&
      std::string_view("\x12\x3a\x42").find(file_start[2]) != std::string_view::npos) {
    return "an ONNX model";
  }
  return nullptr;
}

}  // namespace

std::string framed(const std::string& text, std::size_t alignment_bytes) {
  std::string bytes = std::string(length_field_bytes, '\0') + text;
  while (bytes.size() % alignment_bytes != 0) bytes += ' ';

  const std::uint64_t length = bytes.size() - length_field_bytes;
  if (length > max_header_bytes) {
    fail("the output's header would have ", length, " bytes, and the limit is ", max_header_bytes,
         "; pack fewer tensors");
  }
  std::memcpy(bytes.data(), &length, length_field_bytes);
  return bytes;
}

std::string shape_text(const std::vector<std::uint64_t>& shape) {
  std::string text;
  for (const std::uint64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

std::size_t data_start_bytes(std::string_view file_start, std::uint64_t file_bytes) {
  if (file_start.size() < length_field_bytes) {
    fail("the file has ", file_start.size(), " bytes, too few for a safetensors file");
  }
  if (file_start.starts_with("version ")) {
    fail("this looks like a Git LFS pointer, not a safetensors file; run `git lfs pull`");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, file_start.data(), length_field_bytes);
  if (length > max_header_bytes) {
    if (const char* format = other_format(file_start)) {
      fail("not a safetensors file: it looks like ", format,
           "; use the model's .safetensors files");
    }
    fail("not a safetensors file: it does not start with a header's length, of which the limit is ",
         max_header_bytes, " bytes");
  }
  if (length_field_bytes + length > file_bytes) {
    fail("the header length is ", length, " bytes, but the file has only ", file_bytes,
         "; it is truncated or not a safetensors file");
  }
  return length_field_bytes + length;
}

file_header parse_header(std::string_view file_start, std::uint64_t file_bytes) {
  const std::size_t data_start = data_start_bytes(file_start, file_bytes);
  const json root = parse_strict_json(file_start.substr(0, data_start).substr(length_field_bytes));
  if (!root.is_object()) fail("the header is ", describe(root), "; it must be an object");

  file_header header;
  for (const auto& [name, value] : root.items()) {
    if (name == metadata_key) {
      header.metadata = parse_metadata(value);
    } else {
      header.tensors.push_back(parse_tensor(name, value));
    }
  }
  // An empty tensor shares its offset with the next, and must come first.
  std::sort(header.tensors.begin(), header.tensors.end(), [](const auto& a, const auto& b) {
    return std::tie(a.offset_bytes, a.size_bytes, a.name) <
           std::tie(b.offset_bytes, b.size_bytes, b.name);
  });
  check_coverage(header.tensors, file_bytes - data_start);
  return header;
}

std::string serialize_header(const file_header& header) {
  json root = {{metadata_key, header.metadata}};
  for (const tensor_entry& tensor : header.tensors) {
    root[tensor.name] = {
        {"dtype", tensor.type.name},
        {"shape", tensor.shape},
        {"data_offsets", {tensor.offset_bytes, tensor.offset_bytes + tensor.size_bytes}}};
  }
  return framed(root.dump(), data_alignment_bytes);
}

// Piece by piece, because an object that keeps its keys in order takes quadratic time to fill.
std::string serialize_as_official_writer(const file_header& header) {
  std::string members;
  const auto add = [&](std::string_view key, const std::string& value) {
    members.append(members.empty() ? "" : ",").append(json(key).dump()).append(":").append(value);
  };
  if (!header.metadata.empty()) add(metadata_key, json(header.metadata).dump());
  for (const tensor_entry& tensor : header.tensors) {
    const json offsets = {tensor.offset_bytes, tensor.offset_bytes + tensor.size_bytes};
    add(tensor.name, R"({"dtype":)" + json(tensor.type.name).dump() + R"(,"shape":)" +
                         json(tensor.shape).dump() + R"(,"data_offsets":)" + offsets.dump() + "}");
  }
  return framed("{" + members + "}", official_alignment_bytes);
}

}  // namespace tilepack::file
