// `tilepack pack`.
#pragma once

#include <string>
#include <tilepack/options.hpp>

#include "src/cli/packed_format.hpp"

namespace tilepack::cli {

struct pack_arguments {
  std::string input_path;
  std::string output_path;
  pack_request request;
  options kernel_options;
  bool verify = false;
};

/// Writes the packed file and prints a summary. If it throws, the output is as it was before.
void run_pack(const pack_arguments& arguments);

}  // namespace tilepack::cli
