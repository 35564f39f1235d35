// `tilepack unpack`.
#pragma once

#include "src/cli/file_rewriter.hpp"

namespace tilepack::cli {

/// Writes the plain file and prints a summary. If it throws, the output is as it was before.
void run_unpack(const rewrite_arguments& arguments);

}  // namespace tilepack::cli
