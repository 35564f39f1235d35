#include <cstring>
#include <optional>

#include <tilepack/transform.hpp>

#include "jit/pack/quantizer.hpp"
#include "src/core/names.hpp"
#include "src/core/numbers.hpp"
#include "src/core/or_abort.hpp"
#include "src/pack/address_sanitizer.hpp"
#include "src/pack/buffers.hpp"
#include "src/pack/kernel_calls.hpp"
#include "src/pack/prepare.hpp"
#include "src/pack/quantize.hpp"
#include "src/pack/records.hpp"
#include "src/pack/reference.hpp"
#include "src/pack/scaled_calls.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

using packing::entry_of;
using packing::prepared_transform;

const prepared_transform& prepared(const void* state) {
  return *static_cast<const prepared_transform*>(state);
}

// Out of line, so that the many calls that only want sizes share one copy of the rules.
[[gnu::noinline]] packing::call measure(const prepared_transform& self,
                                        const transform_args& args) {
  return packing::measure_args(self.valid, args);
}

// Any window of a descriptor that `only_moves`.
[[gnu::noinline]] void pack_basic(const prepared_transform& self, const transform_args& args) {
  const packing::call asked = packing::measure_args<true>(self.valid, args);
  if (asked.window.empty()) return;
  packing::run_general_kernel<true>(self.valid, self.general(), asked, args);
}

[[gnu::noinline]] void run_kernel(const prepared_transform& self, const packing::call& asked,
                                  const transform_args& args) {
  if (self.specialised_code && asked.window == whole(asked.matrix) &&
      args.stores != store_hint::streaming) {
    return packing::run_specialised_kernel(self, args);
  }
  packing::run_general_kernel(self.valid, self.general(), asked, args);
}

bool lacks_an_operand(const packing::valid_desc& valid, const transform_args& args) {
  return (valid.has_sums_array() && args.column_sums == nullptr) ||
         (valid.desc.scales && args.scales == nullptr) ||
         (valid.desc.zero_points && args.zero_points == nullptr) ||
         ((valid.gathers() || valid.takes_group_indices()) && args.indices == nullptr);
}

// Any call at all.
[[gnu::noinline]] void pack_measured(const prepared_transform& self, const packing::call& asked,
                                     const transform_args& args) {
  if (lacks_an_operand(self.valid, args)) packing::check_pointers(self.valid, asked, args);
  if (self.valid.has_format()) packing::check_group_indices(self.valid, asked.window, args.indices);
  reference::start_column_sums(self.valid, asked, args);
  if (asked.window.empty()) return;
  if (self.chosen.target == isa::reference) return reference::pack_window(self.valid, asked, args);
  if (self.valid.desc.dst.scales) return packing::run_scaled(self, self.valid, asked, args);
  if (!packing::goes_through_f32(self.valid.converts)) return run_kernel(self, asked, args);
  const reference::ieee_arithmetic modes;
  run_kernel(self, asked, args);
}

bool only_moves(const packing::valid_desc& valid) {
  return valid.is_basic && !packing::goes_through_f32(valid.converts);
}

// False, with nothing written, if the call needs the full rules.
[[gnu::noinline]] bool pack_quickly_with_stages(const prepared_transform& self,
                                                const packing::quick_cut& quick,
                                                const transform_args& args) {
  packing::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  const dim n = quick.cut<true>(args, call.queue.data());
  if (n == 0 || lacks_an_operand(self.valid, args)) return false;
  packing::set_operands(self.valid, args, call);
  if (self.valid.sums()) std::memset(args.column_sums, 0, bytes_of(n, 32));
  const jit::pack_kernel kernel = self.whole_matrix_kernel;
  std::optional<reference::ieee_arithmetic> modes;
  if (packing::goes_through_f32(self.valid.converts)) modes.emplace();
  kernel(args.src, args.dst, &call);
  return true;
}

[[gnu::noinline]] void pack_slowly(const prepared_transform& self,
                                   const transform_args& args) noexcept {
  or_abort([&] {
    if (packing::has_operands(args)) packing::check_operands_named(self.valid, args);
    if (only_moves(self.valid) && self.shared) return pack_basic(self, args);
    if (self.quick && pack_quickly_with_stages(self, *self.quick, args)) return;
    pack_measured(self, measure(self, args), args);
  });
}

// Tries the cheapest path first. The others are out of line, so that it does not pay for their
// registers and frames.
[[gnu::always_inline]] inline void pack(const prepared_transform& self,
                                        const transform_args& args) noexcept {
  packing::kernel_call call;  // NOLINT(*-member-init): filled as far as it is read
  if (self.quick && only_moves(self.valid) && !packing::has_operands(args) &&
      self.quick->cut<false>(args, call.queue.data()) != 0) {
    return self.whole_matrix_kernel(args.src, args.dst, &call);
  }
  pack_slowly(self, args);
}

// Refuses a descriptor that needs more than a source and a destination, naming the field.
transform_bytes whole_sizes(const prepared_transform& self) {
  if (self.sizes) return {self.sizes->src, self.sizes->dst};
  packing::check_no_operands(self.valid);
  return packing::buffer_bytes(self.valid, packing::whole_call(self.valid), automatic);
}

// Takes the place of a specialised kernel where there is none, or it needs C++ around it.
void pack_whole_as_window(const void* src, void* dst, const void* state) noexcept {
  or_abort([&] { whole_sizes(prepared(state)); });
  pack(prepared(state), {src, dst});
}

kernel_info reference_info() { return {"reference\n", {}}; }

kernel_info info_of(const packing::pack_plan& plan) {
  kernel_info info{packing::to_string(plan), {}};
  info.code = jit::generate(plan, &info.masks);
  info.level = plan.key.target;
  return info;
}

kernel_info info_of(const packing::quantizer_key& key) {
  kernel_info info{packing::to_string(key) + "\n", {}};
  info.code = jit::generate(key);
  info.level = key.target;
  return info;
}

}  // namespace

transform::transform(const transform_desc& desc, const options& opts)
    : state_(packing::prepare(desc, opts)),
      pack_whole_(pack_whole_as_window),
      max_isa_(opts.max_isa) {
  const prepared_transform& self = prepared(state_.get());
  if (self.specialised_code && self.sizes && !self.valid.sums() &&
      !packing::goes_through_f32(self.valid.converts)) {
    pack_whole_ = entry_of(self.specialised_code);
  }
}

std::size_t transform::required_bytes(const transform_desc& desc) {
  const packing::valid_desc valid = packing::validate(desc);
  return packing::bytes_written(valid, packing::whole_call(valid), automatic);
}
std::size_t transform::source_bytes(const transform_desc& desc) {
  const packing::valid_desc valid = packing::validate(desc);
  return packing::bytes_read(valid, packing::whole_call(valid), automatic);
}
std::size_t transform::padded_bytes(const transform_desc& desc) {
  return packing::padded_bytes(packing::fixed_geometry(packing::validate(desc)));
}
std::size_t transform::column_sums_bytes(const transform_desc& desc) {
  const packing::valid_desc valid = packing::validate(desc);
  return packing::sums_array_bytes(valid, packing::whole_call(valid));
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
  return packing::bytes_written(self.valid, measure(self, args), args.source_rows);
}
std::size_t transform::source_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return packing::bytes_read(self.valid, measure(self, args), args.source_rows);
}
std::size_t transform::padded_bytes(const transform_args& args) const {
  return packing::padded_bytes(measure(prepared(state_.get()), args).matrix);
}
std::size_t transform::column_sums_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return packing::sums_array_bytes(self.valid, measure(self, args));
}
transform_bytes transform::buffer_bytes(const transform_args& args) const {
  const prepared_transform& self = prepared(state_.get());
  return packing::buffer_bytes(self.valid, measure(self, args), args.source_rows);
}

const transform_desc& transform::desc() const noexcept { return prepared(state_.get()).valid.desc; }

isa transform::selected_isa() const noexcept { return prepared(state_.get()).chosen.target; }

std::string transform::why_no_better_isa() const {
  const prepared_transform& self = prepared(state_.get());
  return self.refusal ? *self.refusal : why_without(best_for_packing, max_isa_);
}

kernel_info transform::inspect() const {
  const prepared_transform& self = prepared(state_.get());
  if (self.chosen.target == isa::reference) return reference_info();
  // Planning and generating are pure, so repeating them is cheaper than keeping their results.
  kernel_info info = self.valid.finds_scales() ? info_of(self.quantizer().key)
                                               : info_of(packing::whole_matrix_plan(self));
  info.address = reinterpret_cast<const void*>(self.whole_matrix_kernel);
  return info;
}

kernel_info transform::inspect(const transform_desc& desc, isa level) {
  const packing::valid_desc valid = packing::validate(desc);
  const isa target = packing_isa(cpu::allowed_by(checked_row(isa_levels, level, "level").value));
  if (target == isa::reference) return reference_info();
  if (valid.finds_scales()) return info_of(packing::quantizer_key_of(valid, target));
  return info_of(packing::whole_matrix_plan(valid, target));
}

void transform::execute(const void* src, std::size_t src_bytes, void* dst,
                        std::size_t dst_bytes) const {
  const prepared_transform& self = prepared(state_.get());
  const transform_args args{src, dst};
  packing::check_buffers(whole_sizes(self), args, {src_bytes, dst_bytes});
  packing::ask_address_sanitizer(self.valid, args);
  execute(src, dst);
}

void transform::execute(const transform_args& args) const noexcept {
  pack(prepared(state_.get()), args);
}

void transform::execute(const transform_args& args, const transform_bytes& sizes) const {
  const prepared_transform& self = prepared(state_.get());
  packing::check_operands_named(self.valid, args);
  const packing::call asked = measure(self, args);
  packing::check_buffers(packing::buffer_bytes(self.valid, asked, args.source_rows), args, sizes);
  packing::check_indices(self.valid, asked, args);
  packing::check_group_indices(self.valid, asked.window, args.indices);
  packing::check_zero_points_in_range(self.valid, asked, args);
  packing::ask_address_sanitizer(self.valid, args);
  execute(args);
}

void transform::execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
                        std::size_t sums_bytes) const {
  execute(args, {src_bytes, dst_bytes, sums_bytes});
}

}  // namespace v1
}  // namespace tilepack
