// oneDNN's matmul primitive, and the matrices that it and tilepack are both given.
#pragma once

#include <vector>

#include "tests/onednn/oracle.hpp"

namespace tilepack::test {

// Dense matrices, as numbers that each of their types holds exactly.
struct matmul_problem {
  dim m, n, k;
  data_type a_type, b_type, c_type;
  source_order b_order;
  std::vector<float> a{};
  std::vector<float> b{};
  std::vector<float> scales{};  // none, one or N
  std::vector<float> bias{};    // none or N
};

byte_vector encode(const std::vector<float>& numbers, data_type type);

// `type` is f32 or s32.
std::vector<double> decode(const byte_vector& elements, data_type type);

// C. Where oneDNN lacks the types on this CPU, it multiplies the same numbers in f32.
std::vector<double> onednn_matmul(const matmul_problem& problem);

}  // namespace tilepack::test
