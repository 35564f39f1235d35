// Keeps `pack` from mishandling a quantized checkpoint, whose parts it knows by their names.
#pragma once

#include <vector>

#include "src/cli/model_names.hpp"
#include "src/cli/packed_format.hpp"
#include "src/cli/selection.hpp"

namespace tilepack::cli {

/// Throws `failure` if a job would pack scales, zero points or words of several weights as a
/// weight matrix, or widen fp8 weights whose scales the user has not set aside.
void check_scales(const std::vector<tensor_job>& jobs, const model_names& model,
                  const selection& patterns);

}  // namespace tilepack::cli
