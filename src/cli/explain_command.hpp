// `tilepack explain`.
#pragma once

#include <optional>
#include <string>
#include <tilepack/options.hpp>

#include "src/cli/any_desc.hpp"
#include "src/cli/explanation.hpp"

namespace tilepack::cli {

struct explain_arguments {
  any_desc desc;
  run_time_shape shape;
  dim source_rows = automatic;
  std::optional<isa> level;  ///< Shown in place of the one that would run.
  options kernel_options;
  bool draws_all = false;
  std::optional<std::string> dump_path;
  bool force = false;
};

/// Writes the dump last, so that nothing is written if it throws.
explanation explain(const explain_arguments& arguments);

}  // namespace tilepack::cli
