#include "src/file/packed_header.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "src/file/checksum.hpp"
#include "src/file/message.hpp"
#include "src/file/strict_json.hpp"

namespace tilepack::file {
namespace {

using entry_map = std::map<std::string, std::string>;

std::optional<std::string> take(entry_map& entries, const std::string& key) {
  auto entry = entries.extract(key);
  if (entry.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

int parse_version(const std::optional<std::string>& text) {
  if (!text) fail("it is not packed: its metadata has no ", version_key, "; run `tilepack pack`");
  for (int version = 1; version <= newest_format; ++version) {
    if (*text == std::to_string(version)) return version;
  }
  fail_as(status::unsupported, version_key, " is ", quote(*text),
          ", but this release reads formats 1 to ", newest_format, "; use a newer tilepack");
}

packed_record checked_record(const tensor_entry& tensor, const std::string& text, int version) try {
  packed_record record = parse_record(text);
  if (format_needed(record) > version) {
    fail("it needs format ", format_needed(record), ", but ", version_key, " is ", version);
  }
  if (tensor.type.name != byte_dtype.name || tensor.shape.size() != 1) {
    fail("the tensor is ", tensor.shape.size(), "-D ", tensor.type.name,
         ", but a packed one is 1-D U8");
  }
  if (tensor.size_bytes != record.stored_bytes()) {
    fail("it describes ", record.stored_bytes(), " bytes, but the tensor has ", tensor.size_bytes);
  }
  return record;
} catch (const std::runtime_error& cause) {
  fail("the record of tensor ", quote(tensor.name), " is damaged: ", cause.what());
}

stored_tensor take_tensor(entry_map& rest, const tensor_entry& entry, int version) {
  stored_tensor tensor{entry};
  if (std::optional<std::string> text = take(rest, record_prefix + entry.name)) {
    tensor.record = checked_record(entry, *text, version);
    tensor.record_text = std::move(*text);
  }
  if (version < 3) return tensor;
  tensor.checksum = take(rest, checksum_prefix + entry.name).value_or("");
  if (tensor.checksum.size() != checksum_digits) {
    fail("the checksum of tensor ", quote(entry.name), " is missing or damaged");
  }
  return tensor;
}

void check_no_reserved_key(const entry_map& rest) {
  for (const auto& [key, value] : rest) {
    if (key.starts_with(record_prefix) || key.starts_with(checksum_prefix)) {
      fail("the metadata has the key ", quote(key), ", but the file has no such tensor, or a ",
           "format without that key");
    }
    if (key.starts_with(reserved_prefix)) {
      fail("the metadata has the key ", quote(key), ", which this release does not know");
    }
  }
}

void sort_as_recorded(std::vector<stored_tensor>& tensors, const std::string& text) {
  const nlohmann::json names = parse_strict_json(text, order_key);
  std::map<std::string, std::size_t> places;
  if (names.is_array() && names.size() == tensors.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].is_string()) places.emplace(names[i].get<std::string>(), i);
    }
  }
  std::vector<stored_tensor> sorted(tensors.size());
  for (stored_tensor& tensor : tensors) {
    const auto place = places.find(tensor.entry.name);
    if (place == places.end()) {
      fail(order_key, " is damaged: it must be an array that names each tensor once");
    }
    sorted[place->second] = std::move(tensor);
  }
  tensors = std::move(sorted);
}

}  // namespace

packed_header parse_packed_header(const file_header& header) {
  packed_header packed;
  entry_map& rest = packed.metadata = header.metadata;
  packed.version = parse_version(take(rest, version_key));
  if (packed.version >= 3) packed.input_header = take(rest, header_key);
  for (const tensor_entry& entry : header.tensors) {
    packed.tensors.push_back(take_tensor(rest, entry, packed.version));
  }
  if (const std::optional<std::string> order = take(rest, order_key)) {
    sort_as_recorded(packed.tensors, *order);
    packed.has_order = true;
  }
  check_no_reserved_key(rest);
  return packed;
}

void check_checksum(const stored_tensor& tensor, const file_range& data) {
  if (tensor.checksum.empty()) return;
  const std::string found = checksum_of(tensor.record_text, data);
  if (found == tensor.checksum) return;
  fail(data.file->name(), ": tensor ", quote(tensor.entry.name), " is damaged: its checksum is ",
       found, ", but must be ", printable(tensor.checksum), "; copy or pack the file again");
}

}  // namespace tilepack::file
