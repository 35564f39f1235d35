
#include <tilepack/transform.hpp>

#include "src/layout/buffers.hpp"
#include "src/layout/measure.hpp"
#include "src/reference/pack.hpp"
#include "src/runtime/address_sanitizer.hpp"
#include "src/runtime/kernel_cache.hpp"
#include "src/runtime/or_abort.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

using runtime::entry_of;
using runtime::or_abort;
using runtime::prepared_transform;

const prepared_transform& prepared(const void* state) {
  return *static_cast<const prepared_transform*>(state);
}

layout::buffer_sizes fixed_sizes(const transform_desc& desc) {
  const layout::geometry matrix = layout::fixed_geometry(desc);
  return layout::sizes_of(matrix, layout::whole(matrix));
}

// Without known sizes the descriptor has a run-time field, which the second form refuses by name.
layout::buffer_sizes fixed_sizes(const prepared_transform& self) {
  return self.sizes ? *self.sizes : fixed_sizes(self.valid.desc);
}

layout::region call_window(const prepared_transform& self, const transform_args& args) {
  return layout::locate(layout::measure_call(self.valid, args.shape), args.window);
}

layout::buffer_sizes call_sizes(const prepared_transform& self, const transform_args& args) {
  const layout::geometry matrix = layout::measure_call(self.valid, args.shape);
  return layout::sizes_of(matrix, layout::locate(matrix, args.window));
}

void pack_window(const prepared_transform& self, const transform_args& args) {
  const layout::geometry matrix = layout::measure_call(self.valid, args.shape);
  const layout::region window = layout::locate(matrix, args.window);
  if (window.empty()) return;
  if (self.chosen.target == isa::reference) {
    return reference::pack_window(matrix, window, args.src, args.dst);
  }
  runtime::run_general_kernel(self, matrix, window, args.src, args.dst);
}

// Out of line, so that calls without sums pay nothing for it.
[[gnu::noinline]] void pack_and_sum_window(const prepared_transform& self,
                                           const transform_args& args) {
  const layout::geometry matrix = layout::measure_call(self.valid, args.shape);
  const layout::region window = layout::locate(matrix, args.window);
  layout::check_sums_pointer(layout::column_sums_bytes(self.valid.desc, window), args.column_sums);
  reference::start_column_sums(window, args.column_sums);
  if (window.empty()) return;
  if (self.chosen.target == isa::reference) {
    reference::pack_window(matrix, window, args.src, args.dst);
    reference::add_column_sums(matrix, window, self.valid.desc.dst.type, args.src,
                               args.column_sums);
  } else if (self.specialised_code && window == layout::whole(matrix)) {
    runtime::call_kernel(self.specialised_code, args.src, args.dst, nullptr, args.column_sums);
  } else {
    runtime::run_general_kernel(self, matrix, window, args.src, args.dst, args.column_sums);
  }
}

// Takes the place of a specialised kernel where there is none, or it needs more arguments.
void pack_whole_as_window(const void* src, void* dst, const void* state) noexcept {
  or_abort([&] {
    layout::check_no_column_sums(prepared(state).valid.desc);
    fixed_sizes(prepared(state));
    pack_window(prepared(state), {src, dst});
  });
}

}  // namespace

transform::transform(const transform_desc& desc, const options& opts)
    : state_(runtime::prepare(desc, runtime::settings_for(opts))),
      pack_whole_(pack_whole_as_window) {
  const jit::executable_code& specialised = prepared(state_.get()).specialised_code;
  if (specialised && !desc.column_sums) pack_whole_ = entry_of(specialised);
}

std::size_t transform::required_bytes(const transform_desc& desc) {
  return fixed_sizes(desc).required_bytes;
}
std::size_t transform::source_bytes(const transform_desc& desc) {
  return fixed_sizes(desc).source_bytes;
}
std::size_t transform::padded_bytes(const transform_desc& desc) {
  return fixed_sizes(desc).padded_bytes;
}
std::size_t transform::column_sums_bytes(const transform_desc& desc) {
  return layout::column_sums_bytes(desc, layout::whole(layout::fixed_geometry(desc)));
}

std::size_t transform::required_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).required_bytes; });
}
std::size_t transform::source_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).source_bytes; });
}
std::size_t transform::padded_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).padded_bytes; });
}
std::size_t transform::column_sums_bytes() const noexcept {
  return or_abort([&] { return column_sums_bytes(desc()); });
}

std::size_t transform::required_bytes(const transform_args& args) const {
  return call_sizes(prepared(state_.get()), args).required_bytes;
}
std::size_t transform::source_bytes(const transform_args& args) const {
  return call_sizes(prepared(state_.get()), args).source_bytes;
}
std::size_t transform::padded_bytes(const transform_args& args) const {
  return call_sizes(prepared(state_.get()), args).padded_bytes;
}
std::size_t transform::column_sums_bytes(const transform_args& args) const {
  return layout::column_sums_bytes(desc(), call_window(prepared(state_.get()), args));
}

const transform_desc& transform::desc() const noexcept { return prepared(state_.get()).valid.desc; }

isa transform::selected_isa() const noexcept { return prepared(state_.get()).chosen.target; }

kernel_info transform::inspect() const {
  const prepared_transform& self = prepared(state_.get());
  if (self.chosen.target == isa::reference) return {"reference\n", {}, nullptr};
  // Planning and generating are pure, so repeating them is cheaper than keeping their results.
  const plan::pack_plan plan = runtime::whole_matrix_plan(self);
  return {plan::to_string(plan), jit::generate(plan),
          (plan.takes_blocks ? self.general_code : self.specialised_code).get()};
}

void transform::execute(const void* src, std::size_t src_bytes, void* dst,
                        std::size_t dst_bytes) const {
  const prepared_transform& self = prepared(state_.get());
  layout::check_no_column_sums(self.valid.desc);
  layout::check_buffers(fixed_sizes(self), src, src_bytes, dst, dst_bytes);
  runtime::ask_address_sanitizer(self.valid, {src, dst});
  execute(src, dst);
}

void transform::execute(const transform_args& args) const noexcept {
  const prepared_transform& self = prepared(state_.get());
  or_abort([&] {
    self.valid.desc.column_sums ? pack_and_sum_window(self, args) : pack_window(self, args);
  });
}

void transform::execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
                        std::size_t sums_bytes) const {
  const prepared_transform& self = prepared(state_.get());
  const layout::buffer_sizes needed = call_sizes(self, args);
  layout::check_buffers(needed, args.src, src_bytes, args.dst, dst_bytes);
  if (self.valid.desc.column_sums) {
    layout::check_sums_buffer(column_sums_bytes(args), args.column_sums, sums_bytes, needed,
                              args.src, args.dst);
  }
  runtime::ask_address_sanitizer(self.valid, args);
  execute(args);
}

}  // namespace v1
}  // namespace tilepack
