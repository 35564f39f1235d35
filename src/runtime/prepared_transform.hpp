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

// The window is not empty.
[[gnu::always_inline]] inline void run_general_kernel(const prepared_transform& prepared,
                                                      const layout::geometry& matrix,
                                                      const layout::region& window, const void* src,
                                                      void* dst) {
  plan::block_queue queue;
  plan::queue_blocks(prepared.general, prepared.size_classes, matrix, window, dst, queue);
  entry_of(prepared.general_code)(src, dst, queue.data());
}

}  // namespace tilepack::runtime
