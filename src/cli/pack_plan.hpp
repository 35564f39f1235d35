// What goes where in a packed file, and what its metadata says.
#pragma once

#include <optional>
#include <tilepack/descriptor.hpp>

#include "src/cli/model_names.hpp"
#include "src/cli/packed_format.hpp"
#include "src/cli/selection.hpp"

namespace tilepack::cli {

/// What the user asks for. The defaults are part of the program's compatibility promise.
struct pack_request {
  selection tensors;
  source_order order = source_order::n_by_k;
  std::optional<data_type> type;  ///< For float tensors. Empty: each keeps its own.
  /// Its type is ignored.
  packed_layout layout{.panel_width = 32, .tail = column_tail::zero_filled};
  bool keeps_order = false;
};

/// Lays out the output by arithmetic alone. Throws `failure` if the request cannot be met.
file_plan plan_packed_file(const file_header& input, const model_names& model,
                           const pack_request& request);

}  // namespace tilepack::cli
