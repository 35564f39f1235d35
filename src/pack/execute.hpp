// The one way from a call's arguments to a kernel, which C and C++ share.
#pragma once

#include "src/pack/prepared_transform.hpp"

namespace tilepack::packing {

// Throws, with nothing written, for an invalid shape, window or operand, or a null pointer.
void execute(const prepared_transform& self, const transform_args& args);

// For a binding that reports what `transform::execute` would abort on.
struct binding {
  static const prepared_transform& prepared_of(const transform& packer) {
    return *static_cast<const prepared_transform*>(packer.state_.get());
  }
};

// Here and below, the caller first starts the sums, to which kernels only add, and holds a
// `reference::ieee_arithmetic` if the kernel converts.
void run_specialised_kernel(const prepared_transform& prepared, const transform_args& args);
void run_general_kernel(const shared_kernel& kernel, const call& asked, const transform_args& args);

}  // namespace tilepack::packing
