// The plain model that a packed one stands for.
#pragma once

#include "src/file/model_files.hpp"
#include "src/file/write/plan.hpp"

namespace tilepack::file {

/// Reads no weights. Throws `failure` as `parse_packed_header` does.
model_plan plan_unpacking(const model_files& files);

}  // namespace tilepack::file
