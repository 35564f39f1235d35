#include <tilepack/transform.hpp>

#include "jit/pack/quantizer.hpp"
#include "src/core/names.hpp"
#include "src/core/or_abort.hpp"
#include "src/pack/address_sanitizer.hpp"
#include "src/pack/buffers.hpp"
#include "src/pack/execute.hpp"
#include "src/pack/prepare.hpp"
#include "src/pack/quantize.hpp"
#include "src/pack/records.hpp"
#include "src/pack/sizes.hpp"
#include "src/pack/source_formats.hpp"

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

// Refuses a descriptor that needs more than a source and a destination, naming the field.
transform_bytes whole_sizes(const prepared_transform& self) {
  if (self.sizes) return {self.sizes->src, self.sizes->dst};
  packing::check_no_operands(self.valid);
  return packing::buffer_bytes(self.valid, packing::whole_call(self.valid), automatic);
}

// Takes the place of a specialised kernel where there is none, or it needs C++ around it.
void pack_whole_as_window(const void* src, void* dst, const void* state) noexcept {
  or_abort([&] {
    whole_sizes(prepared(state));
    packing::execute(prepared(state), {src, dst});
  });
}

// Planning and generating are pure, so repeating them is cheaper than keeping their results.
kernel_info info_of(const packing::valid_desc& valid, isa target, bool may_specialise) {
  kernel_info info{"reference\n", {}};
  if (target == isa::reference) return info;
  info.level = target;
  if (valid.finds_scales()) {
    const packing::quantizer_key key = packing::quantizer_key_of(valid, target);
    info.plan = packing::to_string(key) + "\n";
    info.code = jit::generate(key);
  } else {
    const packing::pack_plan plan = packing::whole_matrix_plan(valid, target, may_specialise);
    info.plan = packing::to_string(plan);
    info.code = jit::generate(plan, &info.masks);
  }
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
  kernel_info info = info_of(self.valid, self.chosen.target, self.specialised_code != nullptr);
  info.address = reinterpret_cast<const void*>(self.whole_matrix_kernel);
  return info;
}

kernel_info transform::inspect(const transform_desc& desc, isa level) {
  const packing::valid_desc valid = packing::validate(desc);
  const isa target = packing_isa(cpu::allowed_by(checked_row(isa_levels, level, "level").value));
  return info_of(valid, target, true);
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
  or_abort([&] { packing::execute(prepared(state_.get()), args); });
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
  packing::execute(self, args);
}

void transform::execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
                        std::size_t sums_bytes) const {
  execute(args, {src_bytes, dst_bytes, sums_bytes});
}

}  // namespace v1
}  // namespace tilepack
