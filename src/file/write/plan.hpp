// What `pack` or `unpack` is to write, laid out before anything is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/file/packed_header.hpp"
#include "src/file/write/pieces.hpp"

namespace tilepack::file {

/// Weights that a checkpoint holds quantized.
struct quantized_source {
  /// Keeps every value. Of its `dst`, only the type and the scales count.
  transform_desc repacking;
  std::vector<cell_array> arrays;  ///< Elements, scales, and perhaps zero points.
  bool is_kept = true;             ///< Otherwise its real values are converted.
};

/// How one tensor of the output is made.
struct tensor_job {
  stored_tensor source;  ///< Of quantized weights, the tensor with their elements.
  file_range data;
  tensor_entry result;
  std::optional<packed_record> record{};  ///< Of whichever of the two is packed. Empty for a copy.
  std::optional<quantized_source> quantized{};
  std::uint64_t source_bytes = data.size_bytes;  ///< With any scales and zero points.
  std::string why_copied{};

  /// ‖after − before‖₂ / ‖before‖₂, once it is packed.
  double relative_error = 0;

  /// Whether `pack` changes its values or their type.
  bool converts() const {
    if (quantized) return !quantized->is_kept;
    return record && record->packing.dst.type != record->packing.src.type;
  }
};

struct shard_plan {
  std::string name;
  file_header header;            ///< Without the checksums.
  std::vector<tensor_job> jobs;  ///< In the order of the output's data.
  std::string plain_header{};    ///< For `unpack`: the file up to its data.

  std::uint64_t data_bytes() const {
    return jobs.empty() ? 0 : jobs.back().result.offset_bytes + jobs.back().result.size_bytes;
  }

  /// Puts the jobs' results into the header, one after another.
  void lay_out() {
    std::uint64_t offset_bytes = 0;
    for (tensor_job& job : jobs) {
      job.result.offset_bytes = offset_bytes;
      header.tensors.push_back(job.result);
      offset_bytes += job.result.size_bytes;
    }
  }
};

/// A file beside the weights, such as a config. It is copied unless it has a new `text`.
struct side_file {
  std::string name;  ///< From the model's folder.
  std::optional<std::string> text{};
};

struct model_plan {
  direction way;
  std::vector<shard_plan> shards{};
  std::vector<side_file> side_files{};
  std::vector<std::string> left_out{};  ///< Entries of the folder that hold other weights.
};

}  // namespace tilepack::file
