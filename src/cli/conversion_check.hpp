// Keeps `pack --type` from destroying weights, judging by their values.
#pragma once

#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "src/cli/aligned_buffer.hpp"

namespace tilepack::cli {

/// Throws `failure` if converting the floats in `plain` would do more than round them, by the
/// rules of docs/cli.md.
void check_conversion(const std::string& name, const aligned_buffer& plain, data_type from,
                      data_type to, const options& kernel_options);

}  // namespace tilepack::cli
