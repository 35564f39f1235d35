// How a transform's kernels are called. This is the path of every `execute`, so it is inline.
#pragma once

#include <cstdint>

#include "src/pack/plan/window_cutter.hpp"
#include "src/pack/prepared_transform.hpp"
#include "src/pack/reference.hpp"

namespace tilepack::packing {

inline void set_operands(const valid_desc& valid, const transform_args& args, kernel_call& call) {
  call.operands = {reference::sums_of(valid, args), args.scales, args.zero_points, args.indices};
}

// Here and below, the caller first starts the sums, to which kernels only add, and holds a
// `reference::ieee_arithmetic` if the kernel converts.
inline void run_specialised_kernel(const prepared_transform& prepared, const transform_args& args) {
  kernel_call call;  // NOLINT(*-member-init): this kernel reads no queue
  set_operands(prepared.valid, args, call);
  entry_of(prepared.specialised_code)(args.src, args.dst, &call);
}

// Routes the blocks of a window, and hands them to the general kernel a queue at a time.
class block_queue {
 public:
  block_queue(const shared_kernel& kernel, const call& asked, const transform_args& args,
              kernel_call& call)
      : kernel_(kernel),
        args_(args),
        call_(call),
        next_(call.queue.data()),
        is_large_(args.stores == store_hint::streaming || is_large(kernel.routes, asked.window)),
        size_to_stream_(size_to_stream(asked.matrix, args.stores)) {}

  dim rows_multiple() const { return is_large_ ? kernel_.routes.rows_multiple : 1; }
  queued_block& next() const { return *next_; }

  [[gnu::always_inline]] bool take() {
    if (next_->taken == route::direct) {
      if (next_->extent.columns == kernel_.fitted.usual_columns && has_dense_rows(next_->extent)) {
        next_->taken = route::usual_width;
      }
      if (is_large_) {
        route_large_block(kernel_.fitted, kernel_.routes, size_to_stream_,
                          reinterpret_cast<std::uintptr_t>(args_.dst), *next_);
      }
    }
    if (++next_ == &call_.queue.back()) flush();
    return true;
  }

  [[gnu::always_inline]] void flush() {
    if (next_ == call_.queue.data()) return;
    next_->taken = route::end_of_queue;
    entry_of(kernel_.code)(args_.src, args_.dst, &call_);
    next_ = call_.queue.data();
  }

 private:
  const shared_kernel& kernel_;
  const transform_args& args_;
  kernel_call& call_;
  queued_block* next_;
  bool is_large_;
  dim size_to_stream_;
};

// The window is not empty. `Basic` promises `valid.is_basic`.
template <bool Basic = false>
[[gnu::always_inline]] inline void run_general_kernel(const valid_desc& valid,
                                                      const shared_kernel& kernel,
                                                      const call& asked,
                                                      const transform_args& args) {
  kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if constexpr (!Basic) set_operands(valid, args, call);
  block_queue queue(kernel, asked, args, call);
  window_cutter<Basic, block_queue>(valid, kernel.fitted.key, asked, queue.rows_multiple(), queue)
      .cut();
  queue.flush();
}

}  // namespace tilepack::packing
