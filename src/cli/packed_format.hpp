// The packed file format of docs/cli.md: what goes where, and what the metadata says.
#pragma once

#include <cstdint>
#include <optional>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/cli/safetensors.hpp"
#include "src/cli/selection.hpp"

namespace tilepack::cli {

/// What the user asks for. The defaults are part of the program's compatibility promise.
struct pack_request {
  selection tensors;
  source_order order = source_order::n_by_k;
  /// Its type is ignored: each tensor keeps its own.
  packed_layout layout{.panel_width = 32, .tail = column_tail::zero_filled};
};

/// How one tensor of the output is made.
struct tensor_job {
  tensor_entry source;
  std::optional<transform_desc> packing;  ///< Fully resolved. Empty for a copy.
  std::uint64_t output_bytes = 0;
};

struct file_plan {
  file_header header;
  std::vector<tensor_job> jobs;  ///< In the order of the output's data.
};

/// Lays out the output by arithmetic alone. Throws `failure` if the request cannot be met.
file_plan plan_packed_file(const file_header& input, const pack_request& request);

}  // namespace tilepack::cli
