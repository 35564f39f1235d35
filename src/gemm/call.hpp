// The one entry of a multiplication, for every language. It throws `error` with nothing written.
#pragma once

#include "src/core/numbers.hpp"
#include "src/gemm/borrowed_tiles.hpp"
#include "src/gemm/kernel_args.hpp"
#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

gemm_sizes needed_bytes(const prepared_product& self, const gemm_args& args);

// Without `available`, the buffers' sizes are trusted.
void multiply(const prepared_product& self, const gemm_args& args,
              const gemm_sizes* available = nullptr);

void multiply_without_operands(const prepared_product& self, const gemm_term& term, void* c,
                               void* scratch);

// The constructor has made every other check for a direct kernel.
inline void multiply(const prepared_product& self, const gemm_term& term, void* c, void* scratch) {
  if (self.direct_kernel == nullptr || term.a == nullptr || term.b == nullptr || c == nullptr ||
      scratch == nullptr) {
    return multiply_without_operands(self, term, c, scratch);
  }
  end_kept_tiles();
  kernel_args args;  // NOLINT(*-member-init): the kernel reads only these
  args.terms = &term;
  args.terms_end = &term + 1;
  args.c = origin_of(c);
  if (!self.direct_needs_float_modes) return call_kernel(self.direct_kernel, &args);
  const reference::ieee_arithmetic modes;
  call_kernel(self.direct_kernel, &args);
}

}  // namespace tilepack::multiplying
