#include "src/cli/unpack_plan.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>
#include <utility>

#include "src/cli/message.hpp"
#include "src/cli/strict_json.hpp"

namespace tilepack::cli {
namespace {

using metadata = std::map<std::string, std::string>;

std::optional<std::string> take(metadata& entries, const std::string& key) {
  auto entry = entries.extract(key);
  if (entry.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

int parse_version(const std::optional<std::string>& text) {
  if (!text) fail("the input is not packed: its metadata has no ", version_key);
  if (*text == "1") return 1;
  if (*text == "2") return 2;
  fail(version_key, " is ", quote(*text),
       ", but this release reads formats 1 and 2; use a newer tilepack");
}

// Whether a kernel can turn what `packing` wrote into a plain matrix of `type`. None undoes
// rounding, or writes half a byte.
bool unpacks_to(transform_desc packing, data_type type) try {
  packing.src.type = type;
  inverse(packing);
  return true;
} catch (const error&) {
  return false;
}

// After a lossy conversion, the packed type, or the next that a safetensors tensor can have.
dtype unpacked_type(const packed_record& record) {
  if (unpacks_to(record.packing, record.packing.src.type)) return record.type;
  const data_type packed = record.packing.dst.type;
  if (packed == data_type::s4 || packed == data_type::u4) return dtype_of(data_type::s8);
  return dtype_of(unpacks_to(record.packing, packed) ? packed : data_type::bf16);
}

tensor_job unpacking_job(const tensor_entry& tensor, const std::string& text, int version) try {
  const packed_record record = parse_record(text);
  if (format_needed(record) > version) {
    fail("it needs format ", format_needed(record), ", but ", version_key, " is ", version);
  }
  if (tensor.type.name != byte_dtype.name || tensor.shape.size() != 1) {
    fail("the tensor is ", tensor.shape.size(), "-D ", tensor.type.name,
         ", but a packed one is 1-D U8");
  }
  if (tensor.size_bytes != stored_bytes(record)) {
    fail("it describes ", stored_bytes(record), " bytes, but the tensor has ", tensor.size_bytes);
  }
  // No overflow: the file holds every element.
  const dtype type = unpacked_type(record);
  const std::uint64_t size_bytes = record.shape[0] * record.shape[1] * type.bits / 8;
  return {tensor, {tensor.name, type, record.shape, 0, size_bytes}, record};
} catch (const std::runtime_error& cause) {
  fail("the record of tensor ", quote(tensor.name), " is damaged: ", cause.what());
}

void check_no_reserved_key(const metadata& rest) {
  for (const auto& [key, value] : rest) {
    if (key.starts_with(record_prefix)) {
      fail("the metadata has the record ", quote(key), ", but the file has no such tensor");
    }
    if (key.starts_with(reserved_prefix)) {
      fail("the metadata has the key ", quote(key), ", which this release does not know");
    }
  }
}

void sort_as_recorded(std::vector<tensor_job>& jobs, const std::string& text) {
  const nlohmann::json names = parse_strict_json(text, order_key);
  std::map<std::string, std::size_t> places;
  if (names.is_array() && names.size() == jobs.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].is_string()) places.emplace(names[i].get<std::string>(), i);
    }
  }
  for (const tensor_job& job : jobs) {
    if (places.contains(job.result.name)) continue;
    fail(order_key, " is damaged: it must be an array that names each tensor once");
  }
  std::sort(jobs.begin(), jobs.end(), [&](const tensor_job& a, const tensor_job& b) {
    return places.at(a.result.name) < places.at(b.result.name);
  });
}

// Packing reorders tensors, and this is where the official writer had put them.
void sort_as_official_writer(std::vector<tensor_job>& jobs) {
  std::sort(jobs.begin(), jobs.end(), [](const tensor_job& a, const tensor_job& b) {
    const std::size_t rank_a = dtype_rank(a.result.type);
    const std::size_t rank_b = dtype_rank(b.result.type);
    return rank_a != rank_b ? rank_a > rank_b : a.result.name < b.result.name;
  });
}

}  // namespace

file_plan plan_unpacked_file(const file_header& input) {
  metadata rest = input.metadata;
  const int version = parse_version(take(rest, version_key));
  std::vector<tensor_job> jobs;
  for (const tensor_entry& tensor : input.tensors) {
    const std::optional<std::string> record = take(rest, record_prefix + tensor.name);
    jobs.push_back(record ? unpacking_job(tensor, *record, version) : tensor_job{tensor, tensor});
  }
  if (const std::optional<std::string> order = take(rest, order_key)) {
    sort_as_recorded(jobs, *order);
  } else {
    sort_as_official_writer(jobs);
  }
  check_no_reserved_key(rest);
  return {serialize_as_official_writer({rest, lay_out_results(jobs)}), jobs};
}

}  // namespace tilepack::cli
