#include "src/file/write/unpack_plan.hpp"

#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "src/file/message.hpp"
#include "src/file/write/side_files.hpp"

namespace tilepack::file {
namespace {

// Whether a kernel can turn what `packing` wrote into a plain matrix of `type`. None undoes
// rounding, or writes half a byte.
bool unpacks_to(transform_desc packing, data_type type) try {
  packing.src.type = type;
  inverse(packing);
  return true;
} catch (const error&) {
  return false;
}

// After rounding without scales, the packed type, or the next that a safetensors tensor can have.
dtype unpacked_type(const packed_record& record) {
  if (unpacks_to(record.packing, record.packing.src.type)) return record.type;
  const data_type packed = record.packing.dst.type;
  if (packed == data_type::s4 || packed == data_type::u4) return dtype_of(data_type::s8);
  return dtype_of(unpacks_to(record.packing, packed) ? packed : data_type::bf16);
}

tensor_job unpacking_job(const stored_tensor& tensor, const file_range& data) {
  tensor_job job{tensor, data, tensor.entry, tensor.record};
  if (!tensor.record) return job;
  job.result.type = unpacked_type(*tensor.record);
  job.result.shape = tensor.record->shape;
  // No overflow: the file holds every element.
  std::uint64_t bits = job.result.type.bits;
  for (const std::uint64_t extent : job.result.shape) bits *= extent;
  job.result.size_bytes = bits / 8;
  return job;
}

// Packing reorders tensors, and this is where the official writer had put them.
void sort_as_official_writer(std::vector<tensor_job>& jobs) {
  std::sort(jobs.begin(), jobs.end(), [](const tensor_job& a, const tensor_job& b) {
    const std::size_t rank_a = dtype_rank(a.result.type);
    const std::size_t rank_b = dtype_rank(b.result.type);
    return rank_a != rank_b ? rank_a > rank_b : a.result.name < b.result.name;
  });
}

// The input's header no longer does once a tensor has another type or place.
bool describes(const std::string& header, const shard_plan& shard) try {
  return parse_header(header, header.size() + shard.data_bytes()) == shard.header;
} catch (const failure&) {
  return false;
}

shard_plan plan_shard(const input_file& input) {
  const packed_header packed =
      about(input.file.name(), [&] { return parse_packed_header(input.header); });
  shard_plan shard{file_name(input), {packed.metadata, {}}, {}};
  for (const stored_tensor& tensor : packed.tensors) {
    shard.jobs.push_back(unpacking_job(tensor, input.data_of(tensor.entry)));
  }
  if (!packed.has_order) sort_as_official_writer(shard.jobs);
  shard.lay_out();
  shard.plain_header = packed.input_header && describes(framed(*packed.input_header), shard)
                           ? framed(*packed.input_header)
                           : serialize_as_official_writer(shard.header);
  return shard;
}

}  // namespace

model_plan plan_unpacking(const model_files& files) {
  model_plan plan{direction::unpack};
  for (const input_file& input : files.shards) plan.shards.push_back(plan_shard(input));
  plan_side_files(files, plan);
  return plan;
}

}  // namespace tilepack::file
