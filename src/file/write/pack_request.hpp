#pragma once

#include <optional>
#include <tilepack/descriptor.hpp>

#include "src/file/write/selection.hpp"

namespace tilepack::file {

/// What the user asks of `pack`. The defaults are part of the program's compatibility promise.
struct pack_request {
  selection tensors;
  std::optional<source_order> order;  ///< Empty: as the config says.
  std::optional<data_type> type;      ///< For floats and quantized weights. Empty: each its own.
  std::optional<dim> group_size;      ///< For a type of 8 bits or fewer. Automatic: all of K.
  /// Its type and scales are ignored.
  packed_layout layout{.panel_width = 32, .tail = column_tail::zero_filled};
  bool keeps_order = false;
};

}  // namespace tilepack::file
