#include <exception>

#include <tilepack/gemm.hpp>

#include "jit/gemm/generator.hpp"
#include "src/cache/settings.hpp"
#include "src/core/names.hpp"
#include "src/core/or_abort.hpp"
#include "src/cpu/amx.hpp"
#include "src/gemm/borrowed_tiles.hpp"
#include "src/gemm/call.hpp"
#include "src/gemm/kernel_table.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

using multiplying::prepared_product;

const prepared_product& prepared(const std::shared_ptr<const void>& state) {
  return *static_cast<const prepared_product*>(state.get());
}

// Generating is pure, so repeating it is cheaper than keeping its result.
kernel_info info_of(const multiplying::product_plan& plan) {
  const reference::ieee_arithmetic modes;
  kernel_info info{multiplying::to_string(plan), {}};
  if (plan.routes.empty()) return info;
  const multiplying::kernel_plan& kernel = plan.whole ? *plan.whole : plan.routes.back().kernel;
  info.code = jit::generate(kernel);
  info.level = kernel.level;
  return info;
}

kernel_info info_at(const multiplying::valid_product& valid, isa level) {
  cpu::description such = cpu::host();
  such.features = cpu::allowed_by(checked_row(isa_levels, level, "level").value);
  // No CPU whose best is AVX-512 has AVX-VNNI.
  if (level == isa::avx512) such.features = such.features.without(cpu::feature::avx_vnni);
  return info_of(multiplying::plan_product(valid, such));
}

}  // namespace

std::size_t multiplication::scratch_bytes() const noexcept {
  return static_cast<std::size_t>(prepared(state_).plan.scratch.total_bytes);
}

gemm_sizes multiplication::sizes(const gemm_args& args) const {
  return multiplying::needed_bytes(prepared(state_), args);
}

isa multiplication::selected_isa() const noexcept { return prepared(state_).plan.level; }

std::string multiplication::why_no_better_isa() const { return prepared(state_).why_no_better_isa; }

kernel_info multiplication::inspect() const {
  const prepared_product& self = prepared(state_);
  kernel_info info = info_of(self.plan);
  if (self.kernels == nullptr) return info;
  info.address = self.plan.whole ? self.whole_kernel : self.kernels->each.back().multiply.get();
  return info;
}

void multiplication::execute(const void* a, const void* b, void* c, void* scratch) const noexcept {
  or_abort([&] { multiplying::multiply(prepared(state_), {a, b}, c, scratch); });
}

void multiplication::execute(const gemm_args& args) const noexcept {
  or_abort([&] { multiplying::multiply(prepared(state_), args); });
}

void multiplication::execute(const gemm_args& args, const gemm_sizes& available) const {
  multiplying::multiply(prepared(state_), args, &available);
}

gemm::gemm(const gemm_desc& desc, const options& opts)
    : multiplication(multiplying::prepare(desc, opts)) {}

packed_layout gemm::preferred_layout(data_type a, data_type b, const options& opts) {
  packed_layout layout{.type = type_or(b, a), .panel_width = word_line_columns};
  const bool a_is_float = checked_row(data_types, a, "a_type").is_wide_float();
  const data_type_row& of_b = checked_row(data_types, layout.type, "b.type");
  if (a_is_float && of_b.bits <= 8 && of_b.code != encoding::power_of_two) {
    layout.scales =
        group_scales{.type = b == data_type::f4_e2m1 ? data_type::f8_e8m0 : data_type::f16,
                     .zero_points = of_b.code == encoding::unsigned_integer};
  }
  multiplying::check_input_types(a, layout.type, layout.scales.has_value());
  // As if AMX were granted: asking for it would limit the whole process's signal stacks.
  const auto* best = multiplying::best_kernel(multiplying::operands::kind_of(a, layout.type, false),
                                              features_for(opts));
  if (best != nullptr) layout.panel_width = multiplying::nr_of(*best);
  return layout;
}

kernel_info gemm::inspect(const gemm_desc& desc, isa level) {
  return info_at(multiplying::validate(desc), level);
}

matmul::matmul(const matmul_desc& desc, const options& opts)
    : multiplication(multiplying::prepare(desc, opts)) {}

kernel_info matmul::inspect(const matmul_desc& desc, isa level) {
  return info_at(multiplying::validate(desc), level);
}

const char* why_no_amx() noexcept try {
  // Permission cannot be given back, so it is not asked for in vain.
  const bool capped = cpu::host().best() >= isa::amx && !features_for({}).has(cpu::amx_core);
  return capped ? "TILEPACK_MAX_ISA is below amx" : cpu::amx_obstacle();
} catch (const std::exception&) {
  return "a TILEPACK_ environment variable has an unknown value";
}

void release_tiles() noexcept { multiplying::end_kept_tiles(); }

}  // namespace v1
}  // namespace tilepack
