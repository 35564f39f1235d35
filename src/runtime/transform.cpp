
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

// Takes the place of a specialised kernel where there is none.
void pack_whole_as_window(const void* src, void* dst, const void* state) noexcept {
  or_abort([&] {
    fixed_sizes(prepared(state));
    pack_window(prepared(state), {src, dst});
  });
}

}  // namespace

transform::transform(const transform_desc& desc, const options& opts)
    : state_(runtime::prepare(desc, runtime::settings_for(opts))),
      pack_whole_(pack_whole_as_window) {
  const jit::executable_code& specialised = prepared(state_.get()).specialised_code;
  if (specialised) pack_whole_ = entry_of(specialised);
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

std::size_t transform::required_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).required_bytes; });
}
std::size_t transform::source_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).source_bytes; });
}
std::size_t transform::padded_bytes() const noexcept {
  return or_abort([&] { return fixed_sizes(prepared(state_.get())).padded_bytes; });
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
  layout::check_buffers(fixed_sizes(self), src, src_bytes, dst, dst_bytes);
  runtime::ask_address_sanitizer(self.valid, {src, dst});
  execute(src, dst);
}

void transform::execute(const transform_args& args) const noexcept {
  or_abort([&] { pack_window(prepared(state_.get()), args); });
}

void transform::execute(const transform_args& args, std::size_t src_bytes,
                        std::size_t dst_bytes) const {
  const prepared_transform& self = prepared(state_.get());
  layout::check_buffers(call_sizes(self, args), args.src, src_bytes, args.dst, dst_bytes);
  runtime::ask_address_sanitizer(self.valid, args);
  execute(args);
}

}  // namespace v1
}  // namespace tilepack
