// Settles all that a descriptor fixes, once, and keeps it in the cache.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tilepack/transform.hpp>

#include "jit/memory/executable_code.hpp"
#include "src/cache/kernel_cache.hpp"
#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

// The code of a plan's routes. It depends on no extent, so many descriptors share it.
struct route_kernels : cache_entry {
  static constexpr entry_kind kind = entry_kind::product_kernels;

  struct of_route {
    kernel_plan plan;
    std::optional<a_copy_plan> a_copy_of;
    jit::executable_code multiply;
    jit::executable_code a_copy;
  };
  std::vector<of_route> each;
  mutable std::atomic<bool> is_verified = false;

  bool matches(const std::vector<route>& routes) const;
};

// Every field of a descriptor, the options and the CPU.
using product_key = std::array<dim, 32>;

// What a call needs. Without kernels the reference runs.
struct runnable_product {
  valid_product valid;
  product_plan plan{};
  const route_kernels* kernels = nullptr;
  const void* whole_kernel = nullptr;
  std::optional<transform> b_packer{};  // for a plain B: any block of it, into the scratch
};

struct prepared_product : cache_entry, runnable_product {
  static constexpr entry_kind kind = entry_kind::product;

  explicit prepared_product(runnable_product from) : runnable_product(std::move(from)) {}

  // The whole kernel, if it needs nothing but the matrices.
  const void* direct_kernel = nullptr;
  bool direct_needs_float_modes = true;
  bool needs_float_modes = true;
  std::optional<product> fixed_shape{};

  product_key key{};
  jit::executable_code whole_code{};
  std::string why_no_better_isa{};
  mutable std::atomic<bool> is_verified = false;

  bool matches(const product_key& other) const { return key == other; }
};

std::shared_ptr<const prepared_product> prepare(const gemm_desc& desc, const options& opts);
std::shared_ptr<const prepared_product> prepare(const matmul_desc& desc, const options& opts);

}  // namespace tilepack::multiplying
