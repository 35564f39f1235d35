#pragma once

#include <functional>

#include "src/cli/any_desc.hpp"

namespace tilepack::cli {

/// Visits each form of product with each pair of input types that it suits. Below a `share` of 1
/// it stops after that part of the forms, but the first one alone reaches every instruction set.
void for_each_product(double share, const std::function<void(const any_desc&)>& visit);

}  // namespace tilepack::cli
