// `tilepack info`.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <tilepack/cpu.hpp>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack::cli {

struct job_level {
  std::string job;
  isa level;
  std::string why_no_better;  ///< Empty if no level has more for this job.
};

struct environment_variable {
  std::string name;
  std::optional<std::string> value;
};

struct machine_report {
  std::string version;
  cpu_info cpu;
  std::vector<job_level> jobs;
  std::vector<environment_variable> environment;
};

/// Makes a real object for each job, so that what the operating system refuses shows too.
machine_report examine_machine(const std::string& version, const options& kernel_options);

void print_text(std::ostream& out, const machine_report& report);

}  // namespace tilepack::cli
