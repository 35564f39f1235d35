#include "src/file/write/pack_plan.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/file/message.hpp"
#include "src/file/write/side_files.hpp"
#include "src/file/write/tensor_planner.hpp"

namespace tilepack::file {
namespace {

// Any tensor may grow by this factor. Small or thin ones need more, and share an allowance.
constexpr std::uint64_t max_growth = 4;
constexpr std::uint64_t allowance_mib = 256;
// A longer one could take the room that the records need.
constexpr std::size_t max_kept_header_bytes = 10'000'000;

void check_not_packed(const file_header& input) {
  if (input.metadata.contains(version_key)) {
    fail("the input is already packed (its metadata has ", version_key, "); pack the original");
  }
  for (const auto& [key, value] : input.metadata) {
    if (key.starts_with(reserved_prefix)) {
      fail("the input's metadata has the key ", quote(key), ", but keys that start with ",
           quote(reserved_prefix), " are reserved for the packed format");
    }
  }
}

// Flags are checked by themselves too, so that a wrong one is an error whatever the file holds.
// The matrix is the least demanding: f32 has the smallest group.
void check_flags(const pack_request& request) {
  if (request.layout.last_block != block_tail::shortened && request.layout.k_block == automatic) {
    fail("--last-block is ", to_string(request.layout.last_block), ", but there is no --k-block");
  }
  const packed_layout layout = converted_layout(request, data_type::f32, 1);
  if (request.group_size && !layout.scales) {
    fail("--group-size needs a --type that quantizes, such as int4");
  }
  about("no tensor can be packed with these flags", [&] {
    resolve({1, layout.column_interleave, {data_type::f32}, layout});
  });
}

// A wider type is not growth.
std::uint64_t unpadded_bytes(const tensor_job& job) {
  if (!job.record) return job.source_bytes;
  const transform_desc& packing = job.record->packing;
  const auto elements = job.record->matrices() * static_cast<std::uint64_t>(packing.k * packing.n);
  return std::max(job.source_bytes,
                  elements * static_cast<unsigned>(element_bits(packing.dst.type)) / 8);
}

void check_growth(const std::vector<tensor_job>& jobs) {
  std::uint64_t allowance_bytes = allowance_mib << 20U;
  for (const tensor_job& job : jobs) {
    const std::uint64_t size_bytes = job.result.size_bytes;
    const std::uint64_t excess_bytes =
        size_bytes - std::min(size_bytes, max_growth * unpadded_bytes(job));
    if (excess_bytes > allowance_bytes) {
      fail("tensor ", quote(job.result.name), " would grow from ", unpadded_bytes(job), " to ",
           size_bytes, " bytes, but growth beyond ", max_growth, " times is limited to ",
           allowance_mib,
           " MiB a file; lower --ld, --panel-stride, --panel-width, --k-align or --k-block");
    }
    allowance_bytes -= excess_bytes;
  }
}

// Each tensor's size is a multiple of this, so falling order aligns them all without holes.
std::size_t alignment_bytes(const tensor_job& job) {
  return job.record ? data_alignment_bytes : std::max(job.result.type.bits / 8, 1U);
}

std::string names_in_order(const std::vector<tensor_job>& jobs) {
  nlohmann::json names = nlohmann::json::array();
  for (const tensor_job& job : jobs) names.push_back(job.result.name);
  return names.dump();
}

shard_plan plan_shard(const input_file& input, const tensor_planner& planner, bool keeps_order) {
  shard_plan shard{file_name(input), {input.header.metadata, {}}, {}};
  std::map<std::string, std::string>& metadata = shard.header.metadata;
  for (const tensor_entry& tensor : input.header.tensors) {
    std::optional<tensor_job> job = planner.plan(tensor.name);
    if (!job) continue;
    if (job->record) metadata[record_prefix + job->result.name] = serialize_record(*job->record);
    shard.jobs.push_back(std::move(*job));
  }
  check_growth(shard.jobs);
  metadata[version_key] = std::to_string(newest_format);
  if (keeps_order) metadata[order_key] = names_in_order(shard.jobs);
  if (input.data_start <= max_kept_header_bytes) {
    const std::string spelling = input.file.read_start(input.data_start);
    if (spelling != serialize_as_official_writer(input.header)) {
      metadata[header_key] = spelling.substr(length_field_bytes);
    }
  }
  std::stable_sort(shard.jobs.begin(), shard.jobs.end(), [](const auto& a, const auto& b) {
    return alignment_bytes(a) > alignment_bytes(b);
  });
  shard.lay_out();
  return shard;
}

}  // namespace

model_plan plan_packing(const model_files& files, const pack_request& request) {
  for (const input_file& input : files.shards) {
    about(input.file.name(), [&] { check_not_packed(input.header); });
  }
  const tensor_planner planner(files, request);
  model_plan plan{direction::pack};
  for (const input_file& input : files.shards) {
    plan.shards.push_back(plan_shard(input, planner, request.keeps_order));
  }
  check_flags(request);
  plan_side_files(files, plan);
  return plan;
}

}  // namespace tilepack::file
