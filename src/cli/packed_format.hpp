// The packed file format of docs/packed-file.md: its metadata keys, and a file laid out in either
// direction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/cli/packed_record.hpp"
#include "src/cli/safetensors.hpp"

namespace tilepack::cli {

inline constexpr const char* reserved_prefix = "tilepack.";
inline constexpr const char* version_key = "tilepack.format";
inline constexpr const char* order_key = "tilepack.order";
inline constexpr const char* record_prefix = "tilepack.tensor.";

/// How one tensor of the output is made.
struct tensor_job {
  tensor_entry source;
  tensor_entry result;                    ///< Its offset is not set.
  std::optional<packed_record> record{};  ///< Of whichever of the two is packed. Empty for a copy.
};

struct file_plan {
  std::string header_bytes;      ///< The file up to its data.
  std::vector<tensor_job> jobs;  ///< In the order of the output's data.
};

/// The jobs' results, one after another.
inline std::vector<tensor_entry> lay_out_results(const std::vector<tensor_job>& jobs) {
  std::vector<tensor_entry> tensors;
  std::uint64_t offset_bytes = 0;
  for (const tensor_job& job : jobs) {
    tensors.emplace_back(job.result).offset_bytes = offset_bytes;
    offset_bytes += job.result.size_bytes;
  }
  return tensors;
}

}  // namespace tilepack::cli
