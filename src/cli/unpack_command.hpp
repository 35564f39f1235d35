// `tilepack unpack`.
#pragma once

#include "src/cli/file_rewriter.hpp"

namespace tilepack::cli {

/// Writes the plain file. If it throws, the output is as it was before.
rewrite_summary run_unpack(const rewrite_arguments& arguments);

}  // namespace tilepack::cli
