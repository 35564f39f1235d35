#include "src/cli/pack_plan.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"
#include "src/cli/scale_check.hpp"

namespace tilepack::cli {
namespace {

// Any tensor may grow by this factor. Small or thin ones need more, and share an allowance.
constexpr std::uint64_t max_growth = 4;
constexpr std::uint64_t allowance_mib = 256;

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
// The matrix is the least demanding: f32 has the smallest group, and its columns fill a byte.
void check_flags(const pack_request& request) try {
  if (request.layout.last_block != block_tail::shortened && request.layout.k_block == automatic) {
    fail("--last-block is ", to_string(request.layout.last_block), ", but there is no --k-block");
  }
  transform_desc desc{1, request.layout.column_interleave, {data_type::f32}, request.layout};
  desc.dst.type = request.type.value_or(data_type::f32);
  if (desc.n == 1 && element_bits(desc.dst.type) == 4) desc.n = 2;
  resolve(desc);
} catch (const error& cause) {
  fail("no tensor can be packed with these flags: ", cause.what());
}

tensor_job packing_job(const tensor_entry& tensor, const pack_request& request) try {
  packed_layout layout = request.layout;
  layout.type = tensor.type.holds.value_or(data_type{});
  if (request.type && tensor.type.converts()) layout.type = *request.type;
  // The extents fit a dim: the tensor is not empty, and its size in bits has 64 bits at most.
  const packed_record record = make_record(tensor.type, tensor.shape, request.order, layout);
  const std::uint64_t size_bytes = stored_bytes(record);
  return {tensor, {tensor.name, byte_dtype, {size_bytes}, 0, size_bytes}, record};
} catch (const error& cause) {
  fail("tensor ", quote(tensor.name), ": ", cause.what());
}

// A wider type is not growth.
std::uint64_t unpadded_bytes(const tensor_job& job) {
  if (!job.record) return job.source.size_bytes;
  const auto bits = static_cast<unsigned>(element_bits(job.record->packing.dst.type));
  return job.source.size_bytes * std::max(bits / job.source.type.bits, 1U);
}

void check_growth(const std::vector<tensor_job>& jobs) {
  std::uint64_t allowance_bytes = allowance_mib << 20U;
  for (const tensor_job& job : jobs) {
    const std::uint64_t size_bytes = job.result.size_bytes;
    const std::uint64_t excess_bytes =
        size_bytes - std::min(size_bytes, max_growth * unpadded_bytes(job));
    if (excess_bytes > allowance_bytes) {
      fail("tensor ", quote(job.source.name), " would grow from ", unpadded_bytes(job), " to ",
           size_bytes, " bytes, but growth beyond ", max_growth, " times is limited to ",
           allowance_mib,
           " MiB a file; lower --ld, --panel-stride, --panel-width, --k-align or --k-block");
    }
    allowance_bytes -= excess_bytes;
  }
}

// Each tensor's size is a multiple of this, so falling order aligns them all without holes.
std::size_t alignment_bytes(const tensor_job& job) {
  return job.record ? data_alignment_bytes : std::max(job.source.type.bits / 8, 1U);
}

std::string names_in_order(const file_header& input) {
  nlohmann::json names = nlohmann::json::array();
  for (const tensor_entry& tensor : input.tensors) names.push_back(tensor.name);
  return names.dump();
}

file_header output_header(const file_header& input, const std::vector<tensor_job>& jobs) {
  file_header header{input.metadata, lay_out_results(jobs)};
  int version = 1;
  for (const tensor_job& job : jobs) {
    if (!job.record) continue;
    header.metadata[record_prefix + job.source.name] = serialize_record(*job.record);
    version = std::max(version, format_needed(*job.record));
  }
  header.metadata[version_key] = std::to_string(version);
  return header;
}

}  // namespace

file_plan plan_packed_file(const file_header& input, const model_names& model,
                           const pack_request& request) {
  check_not_packed(input);
  check_patterns(request.tensors, input.tensors, model.tensors);

  std::vector<tensor_job> jobs;
  jobs.reserve(input.tensors.size());
  for (const tensor_entry& tensor : input.tensors) {
    jobs.push_back(is_selected(request.tensors, tensor) ? packing_job(tensor, request)
                                                        : tensor_job{tensor, tensor});
  }
  check_flags(request);
  check_scales(jobs, model, request.tensors);
  check_growth(jobs);
  std::stable_sort(jobs.begin(), jobs.end(), [](const auto& a, const auto& b) {
    return alignment_bytes(a) > alignment_bytes(b);
  });
  file_header header = output_header(input, jobs);
  if (request.keeps_order) header.metadata[order_key] = names_in_order(input);
  return {serialize_header(header), jobs};
}

}  // namespace tilepack::cli
