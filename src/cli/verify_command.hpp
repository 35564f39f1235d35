#pragma once

#include <iosfwd>
#include <optional>
#include <tilepack/tilepack.hpp>

namespace tilepack::cli {

struct verify_arguments {
  dim seed = 1;
  dim cases = 3000;
  std::optional<transform_desc> only;  // Checked in place of the sweep.
  options kernel_options;
};

/// Prints a command that repeats each failure, and then throws `failure` if there was one.
void run_verify(const verify_arguments& arguments, std::ostream& out);

}  // namespace tilepack::cli
