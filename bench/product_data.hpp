// The matrices of one multiplication, and the check of its result.
#pragma once

#include <functional>

#include "bench/aligned_bytes.hpp"
#include "bench/products.hpp"

namespace tilepack::bench {

// One contender's way to compute C.
using multiplier = std::function<void()>;

// Dense matrices of small whole numbers: float sums are exact in any order, and oneDNN's 16-bit
// sums of pairs do not saturate. Copies share the matrices.
struct product_data {
  explicit product_data(const product& given);

  // Compares C's corners and a scattered sample with the reference.
  bool is_computed_by(const multiplier& multiply) const;

  product shape;
  aligned_bytes a;
  aligned_bytes b;  // n_by_k
  aligned_bytes c;
};

}  // namespace tilepack::bench
