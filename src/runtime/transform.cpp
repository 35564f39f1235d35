#include <cstring>
#include <optional>

#include <tilepack/transform.hpp>

#include "src/layout/buffers.hpp"
#include "src/layout/names.hpp"
#include "src/layout/sizes.hpp"
#include "src/reference/numbers.hpp"
#include "src/reference/pack.hpp"
#include "src/runtime/address_sanitizer.hpp"
#include "src/runtime/or_abort.hpp"
#include "src/runtime/transform_calls.hpp"
#include "src/runtime/transform_kernels.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

using runtime::entry_of;
using runtime::or_abort;
using runtime::prepared_transform;

const prepared_transform& prepared(const void* state) {
  return *static_cast<const prepared_transform*>(state);
}

// Out of line, so that the many calls that only want sizes share one copy of the rules.
[[gnu::noinline]] layout::call measure(const prepared_transform& self, const transform_args& args) {
  return layout::measure_args(self.valid, args);
}

// Any window of a descriptor that `only_moves`.
[[gnu::noinline]] void pack_basic(const prepared_transform& self, const transform_args& args) {
  const layout::call asked = layout::measure_args<true>(self.valid, args);
  if (asked.window.empty()) return;
  runtime::run_general_kernel<true>(self.valid, self.general(), asked, args);
}

void run_kernel(const prepared_transform& self, const layout::call& asked,
                const transform_args& args) {
  if (self.specialised_code && asked.window == layout::whole(asked.matrix) &&
      args.stores != store_hint::streaming) {
    return runtime::run_specialised_kernel(self, args);
  }
  runtime::run_general_kernel(self.valid, self.general(), asked, args);
}

bool lacks_an_operand(const layout::valid_desc& valid, const transform_args& args) {
  return (valid.has_sums_array() && args.column_sums == nullptr) ||
         (valid.desc.scales && args.scales == nullptr) ||
         (valid.desc.zero_points && args.zero_points == nullptr) ||
         (valid.gathers() && args.indices == nullptr);
}

// Any call at all.
[[gnu::noinline]] void pack_measured(const prepared_transform& self, const layout::call& asked,
                                     const transform_args& args) {
  if (lacks_an_operand(self.valid, args)) layout::check_pointers(self.valid, asked, args);
  reference::start_column_sums(self.valid, asked, args);
  if (asked.window.empty()) return;
  if (self.chosen.target == isa::reference) return reference::pack_window(self.valid, asked, args);
  if (!layout::goes_through_f32(self.valid.converts)) return run_kernel(self, asked, args);
  const reference::ieee_arithmetic modes;
  run_kernel(self, asked, args);
}

bool only_moves(const layout::valid_desc& valid) {
  return valid.is_basic && !layout::goes_through_f32(valid.converts);
}

// False, with nothing written, if the call needs the full rules.
[[gnu::noinline]] bool pack_quickly_with_stages(const prepared_transform& self,
                                                const plan::quick_cut& quick,
                                                const transform_args& args) {
  plan::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  const dim n = quick.cut<true>(args, call.queue.data());
  if (n == 0 || lacks_an_operand(self.valid, args)) return false;
  runtime::set_operands(self.valid, args, call);
  if (self.valid.sums()) std::memset(args.column_sums, 0, layout::bytes_of(n, 32));
  const jit::pack_kernel kernel = self.whole_matrix_kernel;
  std::optional<reference::ieee_arithmetic> modes;
  if (layout::goes_through_f32(self.valid.converts)) modes.emplace();
  kernel(args.src, args.dst, &call);
  return true;
}

[[gnu::noinline]] void pack_slowly(const prepared_transform& self,
                                   const transform_args& args) noexcept {
  or_abort([&] {
    if (layout::has_operands(args)) layout::check_operands_named(self.valid, args);
    if (only_moves(self.valid) && self.shared) return pack_basic(self, args);
    if (self.quick && pack_quickly_with_stages(self, *self.quick, args)) return;
    pack_measured(self, measure(self, args), args);
  });
}

// Tries the cheapest path first. The others are out of line, so that it does not pay for their
// registers and frames.
[[gnu::always_inline]] inline void pack(const prepared_transform& self,
                                        const transform_args& args) noexcept {
  plan::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if (self.quick && only_moves(self.valid) && !layout::has_operands(args) &&
      self.quick->cut<false>(args, call.queue.data()) != 0) {
    return self.whole_matrix_kernel(args.src, args.dst, &call);
  }
  pack_slowly(self, args);
}

// Refuses a descriptor that needs more than a source and a destination, naming the field.
transform_bytes whole_sizes(const prepared_transform& self) {
  if (self.sizes) return {self.sizes->src, self.sizes->dst};
  layout::check_no_operands(self.valid);
  return layout::buffer_bytes(self.valid, layout::whole_call(self.valid), automatic);
}

// Takes the place of a specialised kernel where there is none, or it needs C++ around it.
void pack_whole_as_window(const void* src, void* dst, const void* state) noexcept {
  or_abort([&] { whole_sizes(prepared(state)); });
  pack(prepared(state), {src, dst});
}

kernel_info reference_info() { return {"reference\n", {}}; }

kernel_info info_of(const plan::pack_plan& plan) {
  kernel_info info{plan::to_string(plan), {}};
  info.code = jit::generate(plan, &info.masks);
  info.level = plan.family.target;
  return info;
}

}  // namespace

transform::transform(const transform_desc& desc, const options& opts)
    : state_(runtime::prepare(desc, opts)),
      pack_whole_(pack_whole_as_window),
      max_isa_(opts.max_isa) {
  const prepared_transform& self = prepared(state_.get());
  if (self.specialised_code && self.sizes && !self.valid.sums() &&
      !layout::goes_through_f32(self.valid.converts)) {
    pack_whole_ = entry_of(self.specialised_code);
  }
}

std::size_t transform::required_bytes(const transform_desc& desc) {
  const layout::valid_desc valid = layout::validate(desc);
  return layout::bytes_written(valid, layout::whole_call(valid), automatic);
}
std::size_t transform::source_bytes(const transform_desc& desc) {
  const layout::valid_desc valid = layout::validate(desc);
  return layout::bytes_read(valid, layout::whole_call(valid), automatic);
}
std::size_t transform::padded_bytes(const transform_desc& desc) {
  return layout::padded_bytes(layout::fixed_geometry(layout::validate(desc)));
}
std::size_t transform::column_sums_bytes(const transform_desc& desc) {
  const layout::valid_desc valid = layout::validate(desc);
  return layout::sums_array_bytes(valid, layout::whole_call(valid));
}

std::size_t transform::required_bytes() const noexcept {
  const auto& known = prepared(state_.get()).sizes;
  return known ? known->dst : or_abort([&] { return required_bytes(desc()); });
}
std::size_t transform::source_bytes() const noexcept {
  const auto& known = prepared(state_.get()).sizes;
  return known ? known->src : or_abort([&] { return source_bytes(desc()); });
}
std::size_t transform::padded_bytes() const noexcept {
  return or_abort([&] { return padded_bytes(desc()); });
}
std::size_t transform::column_sums_bytes() const noexcept {
  return or_abort([&] { return column_sums_bytes(desc()); });
}

std::size_t transform::required_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return layout::bytes_written(self.valid, measure(self, args), args.source_rows);
}
std::size_t transform::source_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return layout::bytes_read(self.valid, measure(self, args), args.source_rows);
}
std::size_t transform::padded_bytes(const transform_args& args) const {
  return layout::padded_bytes(measure(prepared(state_.get()), args).matrix);
}
std::size_t transform::column_sums_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return layout::sums_array_bytes(self.valid, measure(self, args));
}
transform_bytes transform::buffer_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return layout::buffer_bytes(self.valid, measure(self, args), args.source_rows);
}

const transform_desc& transform::desc() const noexcept { return prepared(state_.get()).valid.desc; }

isa transform::selected_isa() const noexcept { return prepared(state_.get()).chosen.target; }

std::string transform::why_no_better_isa() const {
  const prepared_transform& self = prepared(state_.get());
  return self.refusal ? *self.refusal : runtime::why_below(isa::avx512_bf16, max_isa_);
}

kernel_info transform::inspect() const {
  const prepared_transform& self = prepared(state_.get());
  if (self.chosen.target == isa::reference) return reference_info();
  // Planning and generating are pure, so repeating them is cheaper than keeping their results.
  kernel_info info = info_of(runtime::whole_matrix_plan(self));
  info.address = reinterpret_cast<const void*>(self.whole_matrix_kernel);
  return info;
}

kernel_info transform::inspect(const transform_desc& desc, isa level) {
  const layout::valid_desc valid = layout::validate(desc);
  const isa target =
      runtime::packing_isa(layout::checked_row(layout::isa_levels, level, "level").value);
  if (target == isa::reference) return reference_info();
  return info_of(runtime::whole_matrix_plan(valid, target));
}

void transform::execute(const void* src, std::size_t src_bytes, void* dst,
                        std::size_t dst_bytes) const {
  const prepared_transform& self = prepared(state_.get());
  const transform_args args{src, dst};
  layout::check_buffers(whole_sizes(self), args, {src_bytes, dst_bytes});
  runtime::ask_address_sanitizer(self.valid, args);
  execute(src, dst);
}

void transform::execute(const transform_args& args) const noexcept {
  pack(prepared(state_.get()), args);
}

void transform::execute(const transform_args& args, const transform_bytes& sizes) const {
  const prepared_transform& self = prepared(state_.get());
  layout::check_operands_named(self.valid, args);
  const layout::call asked = measure(self, args);
  layout::check_buffers(layout::buffer_bytes(self.valid, asked, args.source_rows), args, sizes);
  layout::check_indices(self.valid, asked, args);
  runtime::ask_address_sanitizer(self.valid, args);
  execute(args);
}

void transform::execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
                        std::size_t sums_bytes) const {
  execute(args, {src_bytes, dst_bytes, sums_bytes});
}

}  // namespace v1
}  // namespace tilepack
