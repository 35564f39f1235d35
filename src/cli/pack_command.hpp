// `tilepack pack`.
#pragma once

#include "src/cli/file_rewriter.hpp"
#include "src/cli/pack_plan.hpp"

namespace tilepack::cli {

struct pack_arguments {
  rewrite_arguments files;
  pack_request request;
};

/// Writes the packed file. If it throws, the output is as it was before.
rewrite_summary run_pack(const pack_arguments& arguments);

}  // namespace tilepack::cli
