#include "src/cli/packed_format.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr const char* reserved_prefix = "tilepack.";
constexpr const char* version_key = "tilepack.format";
constexpr const char* version = "1";
constexpr const char* record_prefix = "tilepack.tensor.";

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

tensor_job packing_job(const tensor_entry& tensor, const pack_request& request) try {
  // The extents fit: the tensor is not empty, and its size in bits has 64 bits at most.
  const auto rows = static_cast<dim>(tensor.shape[0]);
  const auto columns = static_cast<dim>(tensor.shape[1]);
  const bool rows_are_k = request.order == source_order::k_by_n;
  const data_type type = tensor.type.packs_as.value_or(data_type{});

  transform_desc desc{rows_are_k ? rows : columns,
                      rows_are_k ? columns : rows,
                      {type, request.order},
                      request.layout};
  desc.dst.type = type;
  desc.dst = resolve(desc);
  // The format allows no holes, so the padding that aligns the next tensor is part of this one.
  const std::size_t lines =
      (transform::padded_bytes(desc) + data_alignment_bytes - 1) / data_alignment_bytes;
  return {tensor, desc, lines * data_alignment_bytes};
} catch (const error& cause) {
  fail("tensor ", quote(tensor.name), ": ", cause.what());
}

void check_growth(const std::vector<tensor_job>& jobs) {
  std::uint64_t allowance_bytes = allowance_mib << 20U;
  for (const tensor_job& job : jobs) {
    const std::uint64_t excess_bytes =
        job.output_bytes - std::min(job.output_bytes, max_growth * job.source.size_bytes);
    if (excess_bytes > allowance_bytes) {
      fail("tensor ", quote(job.source.name), " would grow from ", job.source.size_bytes, " to ",
           job.output_bytes, " bytes, but growth beyond ", max_growth, " times is limited to ",
           allowance_mib, " MiB a file; lower --ld, --panel-stride, --panel-width or --k-align");
    }
    allowance_bytes -= excess_bytes;
  }
}

// Each tensor's size is a multiple of this, so falling order aligns them all without holes.
std::size_t alignment_bytes(const tensor_job& job) {
  return job.packing ? data_alignment_bytes : std::max(job.source.type.bits / 8, 1U);
}

std::string record(const tensor_entry& source, const transform_desc& desc) {
  const nlohmann::json layout = {
      {"type", to_string(desc.dst.type)},      {"k_group", desc.dst.k_group},
      {"panel_width", desc.dst.panel_width},   {"ld", desc.dst.ld},
      {"panel_stride", desc.dst.panel_stride}, {"k_align", desc.dst.k_align},
      {"tail", to_string(desc.dst.tail)}};
  const nlohmann::json fields = {{"dtype", source.type.name},
                                 {"shape", source.shape},
                                 {"order", to_string(desc.src.order)},
                                 {"layout", layout}};
  return fields.dump();
}

file_header output_header(const file_header& input, const std::vector<tensor_job>& jobs) {
  file_header header{input.metadata, {}};
  header.metadata.emplace(version_key, version);
  std::uint64_t offset_bytes = 0;
  for (const tensor_job& job : jobs) {
    tensor_entry& entry = header.tensors.emplace_back(job.source);
    entry.offset_bytes = offset_bytes;
    entry.size_bytes = job.output_bytes;
    offset_bytes += job.output_bytes;
    if (job.packing) {
      entry.type = byte_dtype;
      entry.shape = {job.output_bytes};
      header.metadata[record_prefix + entry.name] = record(job.source, *job.packing);
    }
  }
  return header;
}

}  // namespace

file_plan plan_packed_file(const file_header& input, const pack_request& request) {
  check_not_packed(input);
  check_patterns(request.tensors, input.tensors);

  file_plan plan;
  for (const tensor_entry& tensor : input.tensors) {
    plan.jobs.push_back(is_selected(request.tensors, tensor)
                            ? packing_job(tensor, request)
                            : tensor_job{tensor, std::nullopt, tensor.size_bytes});
  }
  check_growth(plan.jobs);
  std::stable_sort(plan.jobs.begin(), plan.jobs.end(), [](const auto& a, const auto& b) {
    return alignment_bytes(a) > alignment_bytes(b);
  });
  plan.header = output_header(input, plan.jobs);
  return plan;
}

}  // namespace tilepack::cli
