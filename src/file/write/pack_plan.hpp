// What goes where in a packed model, and what its metadata says.
#pragma once

#include "src/file/model_files.hpp"
#include "src/file/write/pack_request.hpp"
#include "src/file/write/plan.hpp"

namespace tilepack::file {

/// Reads no weights. Throws `failure` if the request cannot be met.
model_plan plan_packing(const model_files& files, const pack_request& request);

}  // namespace tilepack::file
