#include "src/gemm/call.hpp"

#include <optional>

#include "src/core/tasks.hpp"
#include "src/gemm/buffers.hpp"
#include "src/gemm/driver.hpp"
#include "src/gemm/output_rules.hpp"
#include "src/gemm/reference.hpp"

namespace tilepack::multiplying {
namespace {

bool is_given(const gemm_shape& s) {
  return (s.m & s.n & s.k & s.lda & s.ldb & s.ldc & s.panel_stride) != automatic;
}

template <class Use>
auto with_shape(const prepared_product& self, const gemm_shape& given, Use use) {
  if (self.fixed_shape && !is_given(given)) return use(*self.fixed_shape);
  return use(measure(self.valid, given));
}

gemm_sizes with_scratch(const prepared_product& self, const product& shape, const selection& part) {
  gemm_sizes needed = sizes_of(self.valid, shape, part);
  if (needed.c_bytes != 0)
    needed.scratch_bytes = static_cast<std::size_t>(self.plan.scratch.total_bytes);
  return needed;
}

void multiply_shape(const prepared_product& self, const product& shape, const gemm_args& args,
                    const gemm_sizes* available) {
  const valid_product& valid = self.valid;
  const selection part = select(valid, shape, args);
  const gemm_sizes needed = with_scratch(self, shape, part);
  check_pointers(args, needed);
  if (available != nullptr) {
    check_buffers(args, needed, *available,
                  valid.steps.second_type == valid.steps.c_type && part.second_ld == shape.ldc);
  }
  check_shifts(args, needed);
  check_operands(valid.steps, args.output);
  check_pool(args.threads);
  if (changes_nothing(valid, shape, part)) return;
  if (self.kernels == nullptr) return reference::multiply_range(valid, shape, part, args);
  run_product(self, shape, part, args);
}

}  // namespace

gemm_sizes needed_bytes(const prepared_product& self, const gemm_args& args) {
  return with_shape(self, args.shape, [&](const product& shape) {
    return with_scratch(self, shape, select(self.valid, shape, args));
  });
}

void multiply(const prepared_product& self, const gemm_args& args, const gemm_sizes* available) {
  std::optional<reference::ieee_arithmetic> modes;
  if (self.needs_float_modes) modes.emplace();
  with_shape(self, args.shape,
             [&](const product& shape) { multiply_shape(self, shape, args, available); });
}

void multiply_without_operands(const prepared_product& self, const gemm_term& term, void* c,
                               void* scratch) {
  check_no_scalar_operands(self.valid.steps);
  multiply(self, gemm_args{term.a, term.b, c, scratch});
}

}  // namespace tilepack::multiplying
