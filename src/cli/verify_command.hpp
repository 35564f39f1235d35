#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace tilepack::cli {

struct verify_arguments {
  dim seed = 1;
  dim cases = 3000;
  std::optional<transform_desc> only;  // Checked in place of the sweep.
  options kernel_options;
};

struct kernel_fault {
  isa level;
  std::string fault;
  std::string command;  ///< Repeats it.
};

struct verify_report {
  std::vector<isa> levels;
  dim descriptors = 0;
  dim failed = 0;  ///< Checks, of which each descriptor has one for each level.
  std::vector<kernel_fault> first_failures{};
};

/// Calls `on_failure`, if there is one, as each of the first failures is found.
verify_report check_kernels(const verify_arguments& arguments,
                            const std::function<void(const kernel_fault&)>& on_failure = {});

/// Throws `failure` if a check failed.
void require_success(const verify_report& report);

/// Prints a command that repeats each failure, and then throws `failure` if there was one.
void run_verify(const verify_arguments& arguments, std::ostream& out);

}  // namespace tilepack::cli
