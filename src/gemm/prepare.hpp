// Finds or generates the kernels of a multiplication. They depend on types and stages but not on
// shapes, so many descriptors share each.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tilepack/transform.hpp>

#include "jit/gemm/generator.hpp"
#include "jit/memory/executable_code.hpp"
#include "src/cache/kernel_cache.hpp"
#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

inline void call_kernel(const jit::executable_code& kernel, const void* call) {
  reinterpret_cast<jit::gemm_kernel>(const_cast<void*>(kernel.get()))(nullptr, nullptr, call);
}

struct microkernels : cache_entry {
  static constexpr entry_kind kind = entry_kind::microkernels;

  microkernel_family family{};
  std::vector<jit::executable_code> by_shape;  // empty where the registers are too few
  jit::executable_code column_dots;
  jit::executable_code row_adds;
  jit::executable_code one_row_add;

  bool matches(const microkernel_family& key) const { return family == key; }

  const jit::executable_code& for_tile(dim rows, dim strips) const {
    return by_shape[static_cast<std::size_t>(
        divide(rows - 1, family.rows_per_kernel()) * most_strips + strips - 1)];
  }
};

struct prepared_product {
  valid_product valid;
  isa target = isa::reference;
  gemm_plan plan{};  // this and the rest are unset for isa::reference
  std::shared_ptr<const microkernels> kernels{};
  jit::executable_code output_stage{};
  std::optional<transform> b_packer{};  // for a plain B: any block of it, into the scratch
  std::string why_no_better_isa{};
};

prepared_product prepare(const valid_product& valid, const options& opts);

}  // namespace tilepack::multiplying
