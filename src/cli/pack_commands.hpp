// `tilepack pack` and `tilepack unpack`. If either throws, the output is as it was before.
#pragma once

#include <string>

#include "src/cli/rewrite_summary.hpp"
#include "src/file/write/model_writer.hpp"
#include "src/file/write/pack_request.hpp"

namespace tilepack::cli {

struct rewrite_arguments {
  std::string input_path;
  file::write_options writing;
  bool is_dry_run = false;
};

struct pack_arguments {
  rewrite_arguments files;
  file::pack_request request;
};

rewrite_summary run_pack(const pack_arguments& arguments);
rewrite_summary run_unpack(const rewrite_arguments& arguments);

}  // namespace tilepack::cli
