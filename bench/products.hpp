// The multiplications to measure.
#pragma once

#include <string>
#include <tilepack/gemm_descriptor.hpp>
#include <vector>

namespace tilepack::bench {

struct product_types {
  const char* name;
  data_type a;
  data_type b;
  data_type c;
};

inline constexpr product_types f32_types{"f32", data_type::f32, data_type::f32, data_type::f32};

enum class weights {
  packed,    // Beforehand, as each library likes them.
  plain,     // n_by_k, on every call.
  repacked,  // From n_by_k, by a call of its own before every multiplication.
};

struct product {
  weights form;
  product_types types;
  dim m;
  dim n;
  dim k;

  // Such as "gemm", "gemm/f32" and "gemm/f32/128x768x768".
  std::string call() const;
  std::string family() const;
  std::string name() const;

  // A multiplication and an addition count as two.
  double operations() const { return 2 * static_cast<double>(m * n * k); }

  matmul_desc plain_desc() const {
    return {m, n, k, types.a, {types.b, source_order::n_by_k}, types.c};
  }
};

std::vector<product> listed_products();

}  // namespace tilepack::bench
