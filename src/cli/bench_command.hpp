// `tilepack bench`.
#pragma once

#include <iosfwd>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack::cli {

struct bench_arguments {
  std::string filter;  ///< Only cases whose name contains it run.
  options kernel_options;
};

/// One call at one level, beside its limit: the fastest copy, or the peak of that level.
struct level_time {
  isa level;
  double seconds;
  double limit_seconds;
};

struct timed_case {
  std::string name;
  double work;  ///< Bytes for packing, operations for a product.
  std::vector<level_time> levels;
};

struct bench_report {
  std::string version;
  std::string cpu;
  std::vector<timed_case> packing;
  std::vector<timed_case> products;
};

/// Throws if a kernel is wrong, or if nothing is left to time.
bench_report run_bench(const std::string& version, const bench_arguments& arguments);

void print_text(std::ostream& out, const bench_report& report);
void print_json(std::ostream& out, const bench_report& report);

}  // namespace tilepack::cli
