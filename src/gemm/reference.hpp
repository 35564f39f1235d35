// The scalar multiplication, for callers inside the library.
#pragma once

#include "src/gemm/product.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

// `multiply` for a call that is known to be valid. It needs `ieee_arithmetic`.
void multiply_range(const multiplying::valid_product& valid, const multiplying::product& shape,
                    const multiplying::selection& part, const gemm_args& args);

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
