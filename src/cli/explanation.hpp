// All that `tilepack explain` finds out about a descriptor, and its text.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <tilepack/transform.hpp>

#include "src/cli/any_desc.hpp"
#include "src/cli/picture.hpp"

namespace tilepack::cli {

/// What depends on the values of the run-time fields.
struct explained_call {
  transform_desc resolved;
  dim source_rows = automatic;  ///< With `gather`.
  transform_bytes sizes;
  std::size_t padded_bytes = 0;
  picture destination;
};

struct kernel_dump {
  std::string path;
  std::string command;  ///< For a shell.
};

struct explanation {
  any_desc resolved;
  std::optional<explained_call> call;  ///< Of a transform, unless `k` or `n` is still unknown.
  kernel_info kernel;
  std::string why_this_level;
  std::optional<kernel_dump> dump;
};

void print_text(std::ostream& out, const explanation& found);

}  // namespace tilepack::cli
