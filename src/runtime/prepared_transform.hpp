// All that equal transforms share, and how its kernels are called.
#pragma once

#include <optional>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/plan/planner.hpp"
#include "src/plan/quick_cut.hpp"
#include "src/plan/window_cutter.hpp"
#include "src/reference/pack.hpp"
#include "src/runtime/settings.hpp"

namespace tilepack::runtime {

struct prepared_transform {
  layout::valid_desc valid;
  settings chosen;
  std::optional<transform_bytes> sizes;  // if a source and a destination are all that it needs
  plan::general_kernel general;
  plan::routing routes;
  std::optional<plan::quick_cut> quick;
  jit::executable_code general_code;      // null for isa::reference
  jit::executable_code specialised_code;  // null if the general kernel does it all
};

inline jit::pack_kernel entry_of(const jit::executable_code& code) {
  return reinterpret_cast<jit::pack_kernel>(const_cast<void*>(code.get()));
}

inline void set_operands(const prepared_transform& prepared, const transform_args& args,
                         plan::kernel_call& call) {
  call.operands = {reference::sums_of(prepared.valid, args), args.scales, args.zero_points,
                   args.indices};
}

// Kernels add to the sums, and those that convert need `reference::ieee_arithmetic`.
inline void run_specialised_kernel(const prepared_transform& prepared, const transform_args& args) {
  plan::kernel_call call;  // NOLINT(*-member-init): this kernel reads no queue
  set_operands(prepared, args, call);
  entry_of(prepared.specialised_code)(args.src, args.dst, &call);
}

// Routes the blocks of a window, and hands them to the general kernel a queue at a time.
class block_queue {
 public:
  block_queue(const prepared_transform& prepared, const layout::call& asked,
              const transform_args& args, plan::kernel_call& call)
      : prepared_(prepared),
        args_(args),
        call_(call),
        next_(call.queue.data()),
        is_large_(plan::is_large(prepared.routes, asked.window)),
        may_stream_(asked.matrix.k * asked.matrix.n >= prepared.routes.streamed_from) {}

  dim rows_multiple() const { return is_large_ ? prepared_.routes.rows_multiple : 1; }
  plan::queued_block& next() const { return *next_; }

  [[gnu::always_inline]] bool take() {
    if (next_->taken == plan::route::direct) {
      if (next_->extent.columns == prepared_.general.usual_columns) {
        next_->taken = plan::route::usual_width;
      }
      if (is_large_) {
        plan::route_large_block(prepared_.general, prepared_.routes, may_stream_,
                                reinterpret_cast<std::uintptr_t>(args_.dst), *next_);
      }
    }
    if (++next_ == &call_.queue.back()) flush();
    return true;
  }

  [[gnu::always_inline]] void flush() {
    if (next_ == call_.queue.data()) return;
    next_->taken = plan::route::end_of_queue;
    entry_of(prepared_.general_code)(args_.src, args_.dst, &call_);
    next_ = call_.queue.data();
  }

 private:
  const prepared_transform& prepared_;
  const transform_args& args_;
  plan::kernel_call& call_;
  plan::queued_block* next_;
  bool is_large_;
  bool may_stream_;
};

// The window is not empty. `Basic` promises `valid.is_basic`.
template <bool Basic = false>
[[gnu::always_inline]] inline void run_general_kernel(const prepared_transform& prepared,
                                                      const layout::call& asked,
                                                      const transform_args& args) {
  plan::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if constexpr (!Basic) set_operands(prepared, args, call);
  block_queue queue(prepared, asked, args, call);
  plan::window_cutter<Basic, block_queue>(prepared.valid, prepared.general.family, asked,
                                          queue.rows_multiple(), queue)
      .cut();
  queue.flush();
}

}  // namespace tilepack::runtime
