#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <tilepack/tilepack.hpp>
#include <vector>

#include "src/cli/any_desc.hpp"

namespace tilepack::cli {

inline constexpr dim default_verify_cases = 600;

struct verify_arguments {
  dim seed = 1;
  dim cases = default_verify_cases;
  std::optional<any_desc> only;  // Checked in place of the sweep.
  options kernel_options;
};

struct kernel_fault {
  isa level;
  std::string fault;
  std::string command;  ///< Repeats it.
};

struct verify_counts {
  dim descriptors = 0;  ///< Of transforms.
  dim products = 0;
};

struct verify_report {
  verify_counts swept;
  std::map<isa, verify_counts> matched;  ///< By the level that ran.
  std::string why_no_amx;                ///< If the CPU has it, and it is left out.
  dim failed = 0;
  std::vector<kernel_fault> first_failures;
};

/// Calls `on_failure`, if there is one, as each of the first failures is found.
verify_report check_kernels(const verify_arguments& arguments,
                            const std::function<void(const kernel_fault&)>& on_failure = {});

/// Throws `failure` if a check failed.
void require_success(const verify_report& report);

/// Prints a command that repeats each failure, and then throws `failure` if there was one.
void run_verify(const verify_arguments& arguments, std::ostream& out);

}  // namespace tilepack::cli
