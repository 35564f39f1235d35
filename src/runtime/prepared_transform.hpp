// All that equal transforms share, and how its kernels are called.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/plan/planner.hpp"
#include "src/plan/quick_cut.hpp"
#include "src/plan/window_cutter.hpp"
#include "src/reference/pack.hpp"
#include "src/runtime/kernel_cache.hpp"
#include "src/runtime/settings.hpp"

namespace tilepack::runtime {

// A general kernel, which every descriptor of its family shares.
struct shared_kernel : cache_entry {
  static constexpr entry_kind kind = entry_kind::general;

  plan::general_kernel asked;
  plan::general_kernel fitted;  // with tiles small enough for its code
  plan::routing routes{};
  jit::executable_code code;
  mutable bool verified = false;  // guarded by the turn to generate

  bool matches(const plan::general_kernel& key) const { return asked == key; }
};

struct transform_key {
  const transform_desc& desc;
  settings chosen;
};

struct two_sizes {
  std::size_t src;
  std::size_t dst;
};

struct prepared_transform : cache_entry {
  static constexpr entry_kind kind = entry_kind::transform;

  layout::valid_desc valid{};
  settings chosen{};
  std::optional<two_sizes> sizes;  // if a source and a destination are all that it needs
  std::optional<plan::quick_cut> quick;
  jit::executable_code specialised_code;           // null if the general kernel does it all
  jit::pack_kernel whole_matrix_kernel = nullptr;  // that one, or else the general one
  std::unique_ptr<const std::string> refusal;      // why the reference runs in their place

  // Not for isa::reference.
  const shared_kernel& general() const { return static_cast<const shared_kernel&>(*shared); }

  bool matches(const transform_key& key) const {
    return chosen == key.chosen && valid.desc == key.desc;
  }
};

inline jit::pack_kernel entry_of(const jit::executable_code& code) {
  return reinterpret_cast<jit::pack_kernel>(const_cast<void*>(code.get()));
}

inline void set_operands(const layout::valid_desc& valid, const transform_args& args,
                         plan::kernel_call& call) {
  call.operands = {reference::sums_of(valid, args), args.scales, args.zero_points, args.indices};
}

// Kernels add to the sums, and those that convert need `reference::ieee_arithmetic`.
inline void run_specialised_kernel(const prepared_transform& prepared, const transform_args& args) {
  plan::kernel_call call;  // NOLINT(*-member-init): this kernel reads no queue
  set_operands(prepared.valid, args, call);
  entry_of(prepared.specialised_code)(args.src, args.dst, &call);
}

// Routes the blocks of a window, and hands them to the general kernel a queue at a time.
class block_queue {
 public:
  block_queue(const shared_kernel& kernel, const layout::call& asked, const transform_args& args,
              plan::kernel_call& call)
      : kernel_(kernel),
        args_(args),
        call_(call),
        next_(call.queue.data()),
        is_large_(args.stores == store_hint::streaming ||
                  plan::is_large(kernel.routes, asked.window)),
        size_to_stream_(plan::size_to_stream(asked.matrix, args.stores)) {}

  dim rows_multiple() const { return is_large_ ? kernel_.routes.rows_multiple : 1; }
  plan::queued_block& next() const { return *next_; }

  [[gnu::always_inline]] bool take() {
    if (next_->taken == plan::route::direct) {
      if (next_->extent.columns == kernel_.fitted.usual_columns &&
          plan::has_dense_rows(next_->extent)) {
        next_->taken = plan::route::usual_width;
      }
      if (is_large_) {
        plan::route_large_block(kernel_.fitted, kernel_.routes, size_to_stream_,
                                reinterpret_cast<std::uintptr_t>(args_.dst), *next_);
      }
    }
    if (++next_ == &call_.queue.back()) flush();
    return true;
  }

  [[gnu::always_inline]] void flush() {
    if (next_ == call_.queue.data()) return;
    next_->taken = plan::route::end_of_queue;
    entry_of(kernel_.code)(args_.src, args_.dst, &call_);
    next_ = call_.queue.data();
  }

 private:
  const shared_kernel& kernel_;
  const transform_args& args_;
  plan::kernel_call& call_;
  plan::queued_block* next_;
  bool is_large_;
  dim size_to_stream_;
};

// The window is not empty. `Basic` promises `valid.is_basic`.
template <bool Basic = false>
[[gnu::always_inline]] inline void run_general_kernel(const layout::valid_desc& valid,
                                                      const shared_kernel& kernel,
                                                      const layout::call& asked,
                                                      const transform_args& args) {
  plan::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if constexpr (!Basic) set_operands(valid, args, call);
  block_queue queue(kernel, asked, args, call);
  plan::window_cutter<Basic, block_queue>(valid, kernel.fitted.family, asked, queue.rows_multiple(),
                                          queue)
      .cut();
  queue.flush();
}

}  // namespace tilepack::runtime
