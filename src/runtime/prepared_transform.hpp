// All that equal transforms share, and how its kernels are called.
#pragma once

#include <optional>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/layout/validate.hpp"
#include "src/plan/planner.hpp"
#include "src/runtime/settings.hpp"

namespace tilepack::runtime {

struct prepared_transform {
  layout::valid_desc valid;
  settings chosen;
  std::optional<layout::buffer_sizes> sizes;  // unless a field is at_run_time
  plan::general_kernel general;
  plan::size_classes size_classes;
  jit::executable_code general_code;      // null for isa::reference
  jit::executable_code specialised_code;  // null if the general kernel does it all
};

inline jit::pack_kernel entry_of(const jit::executable_code& code) {
  return reinterpret_cast<jit::pack_kernel>(const_cast<void*>(code.get()));
}

// `sums` is null unless the kernel was made with column sums, which it adds to.
inline void call_kernel(const jit::executable_code& code, const void* src, void* dst,
                        const void* blocks, void* sums) {
  if (sums == nullptr) return entry_of(code)(src, dst, blocks);
  reinterpret_cast<jit::summing_pack_kernel>(const_cast<void*>(code.get()))(src, dst, blocks, sums);
}

// The window is not empty.
[[gnu::always_inline]] inline void run_general_kernel(const prepared_transform& prepared,
                                                      const layout::geometry& matrix,
                                                      const layout::region& window, const void* src,
                                                      void* dst, void* sums = nullptr) {
  plan::block_queue queue;
  plan::queue_blocks(prepared.general, prepared.size_classes, matrix, window, dst, queue);
  call_kernel(prepared.general_code, src, dst, queue.data(), sums);
}

}  // namespace tilepack::runtime
