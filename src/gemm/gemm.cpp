#include <exception>

#include <tilepack/gemm.hpp>

#include "src/cache/settings.hpp"
#include "src/core/numbers.hpp"
#include "src/core/or_abort.hpp"
#include "src/cpu/amx.hpp"
#include "src/gemm/borrowed_tiles.hpp"
#include "src/gemm/buffers.hpp"
#include "src/gemm/driver.hpp"
#include "src/gemm/reference.hpp"

namespace tilepack {
inline namespace v1 {
namespace {

using multiplying::prepared_product;

const prepared_product& prepared(const std::shared_ptr<const void>& state) {
  return *static_cast<const prepared_product*>(state.get());
}

template <class Desc>
std::shared_ptr<const void> make_state(const Desc& desc, const options& opts) {
  const reference::ieee_arithmetic modes;  // `options::verify` multiplies.
  return std::make_shared<prepared_product>(
      multiplying::prepare(multiplying::validate(desc), opts));
}

gemm_sizes needed_bytes(const prepared_product& self, const multiplying::product& shape) {
  gemm_sizes needed = multiplying::sizes_of(self.valid, shape);
  if (needed.c_bytes != 0) {
    needed.scratch_bytes = static_cast<std::size_t>(self.plan.scratch.total_bytes);
  }
  return needed;
}

template <class Check>
void multiply(const prepared_product& self, const gemm_args& args, Check check_buffers) {
  const reference::ieee_arithmetic modes;  // Integers too: their bounds are doubles.
  const multiplying::product shape = multiplying::measure(self.valid, args);
  const gemm_sizes needed = needed_bytes(self, shape);
  check_buffers(needed);
  multiplying::check_shifts(args, needed);
  const multiplying::output_bounds bounds = multiplying::check_operands(self.valid, args.output);
  if (shape.empty()) return;
  if (self.target == isa::reference) return reference::multiply_range(self.valid, shape, args);
  multiplying::run_product(self, shape, bounds, args);
}

}  // namespace

std::size_t multiplication::scratch_bytes() const noexcept {
  return static_cast<std::size_t>(prepared(state_).plan.scratch.total_bytes);
}

gemm_sizes multiplication::sizes(const gemm_args& args) const {
  return needed_bytes(prepared(state_), multiplying::measure(prepared(state_).valid, args));
}

isa multiplication::selected_isa() const noexcept { return prepared(state_).target; }

std::string multiplication::why_no_better_isa() const { return prepared(state_).why_no_better_isa; }

void multiplication::execute(const void* a, const void* b, void* c, void* scratch) const noexcept {
  or_abort([&] { multiplying::check_no_scalar_operands(prepared(state_).valid); });
  execute({a, b, c, scratch});
}

void multiplication::execute(const gemm_args& args) const noexcept {
  or_abort([&] {
    multiply(prepared(state_), args,
             [&](const gemm_sizes& needed) { multiplying::check_pointers(args, needed); });
  });
}

void multiplication::execute(const gemm_args& args, const gemm_sizes& available) const {
  multiply(prepared(state_), args,
           [&](const gemm_sizes& needed) { multiplying::check_buffers(args, needed, available); });
}

gemm::gemm(const gemm_desc& desc, const options& opts) : multiplication(make_state(desc, opts)) {}

packed_layout gemm::preferred_layout(data_type a, data_type b, const options& opts) {
  b = type_or(b, a);
  multiplying::check_input_types(a, b);
  // As if AMX were granted: asking for it would limit the whole process's signal stacks.
  const isa target =
      multiplying::multiply_isa(a, cpu::highest_level(features_for(opts)), cpu::host());
  const multiplying::microkernel_family family = multiplying::family_for(a, b, target);
  return {.type = b, .panel_width = family.tile_strips * multiplying::strip_columns};
}

matmul::matmul(const matmul_desc& desc, const options& opts)
    : multiplication(make_state(desc, opts)) {}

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
