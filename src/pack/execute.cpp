#include "src/pack/execute.hpp"

#include <array>
#include <optional>

#include "src/core/numbers.hpp"
#include "src/pack/buffers.hpp"
#include "src/pack/column_shares.hpp"
#include "src/pack/plan/window_cutter.hpp"
#include "src/pack/reference.hpp"
#include "src/pack/scaled_calls.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

bool lacks_a_buffer(const valid_desc& valid, const transform_args& args) {
  return args.src == nullptr || args.dst == nullptr ||
         (valid.has_sums_array() && args.column_sums == nullptr) ||
         (valid.desc.scales && args.scales == nullptr) ||
         (valid.desc.zero_points && args.zero_points == nullptr) ||
         ((valid.gathers() || valid.takes_group_indices()) && args.indices == nullptr);
}

bool is_automatic(const run_time_shape& shape) {
  return (shape.k & shape.n & shape.src_ld & shape.dst_ld & shape.panel_stride) == automatic;
}

// Sums that have no array of their own are counted from the destination.
void set_operands(const transform_args& args, kernel_call& call) {
  call.operands = {args.column_sums != nullptr ? args.column_sums : args.dst, args.scales,
                   args.zero_points, args.indices};
}

void run_window(const prepared_transform& self, const call& asked, const transform_args& args) {
  const valid_desc& valid = self.valid;
  if (self.chosen.target == isa::reference) return reference::pack_window(valid, asked, args);
  if (valid.desc.dst.scales) return run_scaled(self, valid, asked, args);
  std::optional<reference::ieee_arithmetic> modes;
  if (goes_through_f32(valid.converts)) modes.emplace();
  if (self.specialised_code && asked.window == whole(asked.matrix) &&
      args.stores != store_hint::streaming) {
    return run_specialised_kernel(self, args);
  }
  run_general_kernel(self.general(), asked, args);
}

// Any call at all.
[[gnu::noinline]] void run_measured(const prepared_transform& self, const call& asked,
                                    const transform_args& args) {
  const valid_desc& valid = self.valid;
  check_pool(args.threads);
  if (lacks_a_buffer(valid, args)) check_pointers(valid, asked, args);
  if (valid.has_format()) check_group_indices(valid, asked.window, args.indices);
  if (valid.sums()) reference::start_column_sums(valid, asked, args);
  if (asked.window.empty()) return;
  if (args.threads.workers <= 1) return run_window(self, asked, args);
  const column_shares shares(valid, asked, args.threads);
  run_tasks(args.threads, shares.size(), [&](dim index) {
    run_window(self, {asked.matrix, shares.at(index), asked.grids}, args);
  });
}

[[gnu::noinline]] void run_converting(jit::pack_kernel kernel, const transform_args& args,
                                      const kernel_call& call) {
  const reference::ieee_arithmetic modes;
  kernel(args.src, args.dst, &call);
}

// Out of line, so that its queue is off the stack before a call is measured. The compiler folds
// away an axis that the window has all of.
template <bool AllOfK, bool AllOfN>
[[gnu::noinline]] bool run_as_prepared(const prepared_transform& self,
                                       const prepared_call& prepared, const transform_args& args) {
  matrix_window window = args.window;
  if (AllOfK) window = {.n_begin = window.n_begin, .n_end = window.n_end};
  if (AllOfN) window = {.k_begin = window.k_begin, .k_end = window.k_end};
  kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if (!prepared.queue(args, window, call.queue.data())) return false;
  const jit::pack_kernel kernel =
      AllOfK && AllOfN ? self.whole_matrix_kernel : entry_of(self.general().code);
  goes_through_f32(self.valid.converts) ? run_converting(kernel, args, call)
                                        : kernel(args.src, args.dst, &call);
  return true;
}

}  // namespace

void execute(const prepared_transform& self, const transform_args& args) {
  const bool has_all_of_k = (args.window.k_begin | ~args.window.k_end) == 0;
  const bool has_all_of_n = (args.window.n_begin | ~args.window.n_end) == 0;
  if (self.call && !has_operands(args) && args.src != nullptr && args.dst != nullptr &&
      args.stores < store_hint::streaming && args.threads.parallel_for == nullptr &&
      args.threads.workers == 0) {
    static constexpr std::array runs{run_as_prepared<false, false>, run_as_prepared<false, true>,
                                     run_as_prepared<true, false>, run_as_prepared<true, true>};
    if (runs[(has_all_of_k ? 2U : 0U) + (has_all_of_n ? 1U : 0U)](self, *self.call, args)) return;
  }
  if (has_operands(args)) check_operands_named(self.valid, args);
  if (self.whole && has_all_of_k && has_all_of_n && is_automatic(args.shape) &&
      !args.plain_is_window && args.stores == store_hint::by_size) {
    return run_measured(self, *self.whole, args);
  }
  run_measured(self, measure_args(self.valid, args), args);
}

// Both are out of line, so that a call which needs neither has no queue on its stack.
[[gnu::noinline]] void run_specialised_kernel(const prepared_transform& prepared,
                                              const transform_args& args) {
  kernel_call call;  // NOLINT(*-member-init): this kernel reads no queue
  set_operands(args, call);
  entry_of(prepared.specialised_code)(args.src, args.dst, &call);
}

[[gnu::noinline]] void run_general_kernel(const shared_kernel& kernel, const call& asked,
                                          const transform_args& args) {
  kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if (kernel.routes.has_operands) set_operands(args, call);
  cut_window(kernel.general.key, kernel.routes, asked, args, call, entry_of(kernel.code));
}

}  // namespace tilepack::packing
