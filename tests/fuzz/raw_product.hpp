// A multiplication as a careless program might describe it, decoded from a fuzzer's input.
#pragma once

#include <string_view>

#include "tests/support/product_case.hpp"

namespace tilepack::fuzz {

struct raw_product {
  test::product_case call;  // Any field may hold anything, unless it `is_intact`.
  gemm_shape shape{};
  bool is_intact = true;
};

// The first byte says how many fields to overwrite, often none. The choices that make a valid
// product follow, and then those of the fields.
raw_product decode_product(std::string_view input);

}  // namespace tilepack::fuzz
