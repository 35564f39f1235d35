// The plain file that a packed one stands for.
#pragma once

#include "src/cli/packed_format.hpp"

namespace tilepack::cli {

/// Lays out the output by arithmetic alone. Throws `failure` if `input` is not packed, has a newer
/// format, or has a record that is damaged or does not fit its tensor.
file_plan plan_unpacked_file(const file_header& input);

}  // namespace tilepack::cli
