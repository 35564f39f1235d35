#include "src/gemm/prepare.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include <tilepack/text.hpp>

#include "jit/gemm/generator.hpp"
#include "src/cache/install_kernel.hpp"
#include "src/cache/settings.hpp"
#include "src/core/numbers.hpp"
#include "src/cpu/amx.hpp"
#include "src/gemm/kernel_table.hpp"
#include "src/gemm/self_check.hpp"

namespace tilepack::multiplying {
namespace {

// Two enums or flags in one word, whatever their values.
constexpr dim pair(auto first, auto second) {
  return static_cast<dim>(std::uint64_t{static_cast<std::uint32_t>(first)} << 32 |
                          static_cast<std::uint32_t>(second));
}

template <class Desc, class... Fields>
product_key key_with(const Desc& d, const options& opts, Fields... of_b) {
  const output_stage& s = d.output;
  const cpu::description& host = cpu::host();
  const int flags = int{d.accumulate} | s.a_zero_point << 1 | s.clamp << 2 | s.row_scales << 3 |
                    s.row_zero_points << 4 | opts.allow_fallback << 5 | opts.verify << 6;
  return {d.m,
          d.n,
          d.k,
          d.lda,
          d.ldc,
          pair(d.a_type, d.c_type),
          pair(flags, opts.max_isa),
          pair(s.b_zero_points, s.bias),
          pair(s.fixed_point, s.scales),
          pair(s.activation, s.second),
          pair(s.second_type, std::bit_cast<std::uint32_t>(host.features)),
          pair(host.level1_bytes, host.level2_bytes),
          host.last_level_bytes,
          dim{of_b}...};
}

product_key key_of(const gemm_desc& desc, const options& opts) {
  const packed_layout& b = desc.b;
  const group_scales scales = b.scales.value_or(group_scales{});
  return key_with(desc, opts, pair(1, desc.quantize_a), pair(b.type, b.tail), b.k_group,
                  b.panel_width, b.ld, b.panel_stride, b.k_align, b.k_block, b.k_block_stride,
                  b.column_interleave, pair(b.last_block, b.nibbles),
                  pair(b.sums_at, b.scales.has_value()), scales.k,
                  pair(scales.type, scales.zero_points));
}

product_key key_of(const matmul_desc& desc, const options& opts) {
  const source_layout& b = desc.b;
  return key_with(desc, opts, pair(2, 0), pair(b.type, b.order), b.ld, pair(b.nibbles, b.format));
}

std::size_t hash_of(std::span<const dim> words) {
  // Independent products, since a chain of 32 would take longer than the rest of a lookup.
  std::size_t mixed = 0;
  std::size_t factor = 0x9E3779B97F4A7C15;
  for (const dim word : words)
    mixed += static_cast<std::size_t>(word) * (factor += 0x632BE59BD9B4E01A);
  return mixed ^ mixed >> 32;
}

std::size_t hash_of(const std::vector<route>& routes) {
  const kernel_plan& last = routes.back().kernel;
  const epilogue_steps& steps = last.epilogue;
  return hash_of(std::array{pair(last.level, last.a_type), pair(last.b_type, steps.c_type),
                            pair(steps.bias_type, steps.activation), pair(last.mr, routes.size()),
                            last.fixed.panel_width});
}

jit::executable_code install(const kernel_plan& kernel, cache_entry& owner) {
  return install_kernel(jit::generate(kernel), kernel.level, owner,
                        [&] { return "multiply " + to_string(kernel); });
}

std::shared_ptr<route_kernels> generate_routes(const std::vector<route>& routes) {
  auto made = std::make_shared<route_kernels>();
  for (const route& way : routes) {
    made->each.push_back({way.kernel, way.a_copy, install(way.kernel, *made), nullptr});
    if (!way.a_copy) continue;
    made->each.back().a_copy = install_kernel(jit::generate(*way.a_copy), isa::avx2, *made, [&] {
      return "copy rows of " + tilepack::to_string(way.a_copy->a_type);
    });
  }
  return made;
}

// Its fallback is the whole product's.
transform make_b_packer(const valid_product& valid, const route& way, const options& opts) {
  const source_layout& b = valid.b.desc.src;
  const transform packer({at_run_time,
                          at_run_time,
                          {b.type, b.order, at_run_time},
                          {.type = b.type, .panel_width = way.kernel.nr()},
                          valid.sums_b_itself()},
                         {opts.max_isa, opts.verify});
  if (packer.selected_isa() == isa::reference)
    throw error(status::system_failure, packer.why_no_better_isa());
  return packer;
}

// It asks for AMX only if it would use it.
cpu::description usable_cpu(const valid_product& valid, const options& opts) {
  cpu::description usable = cpu::host();
  usable.features = features_for(opts);
  const kernel_row* best = best_kernel(valid, usable.features);
  if (best != nullptr && best->level == isa::amx && cpu::amx_obstacle() != nullptr) {
    usable.features = usable.features.without(cpu::amx_core);
  }
  return usable;
}

std::string explain_level(const valid_product& valid, isa level, const options& opts) {
  const kernel_row& wanted = *best_kernel(valid, cpu::allowed_by(isa::best));
  if (level == wanted.level) return "";
  std::string reason = why_without(wanted.needs, opts.max_isa);
  const isa highest = cpu::highest_level(features_for(opts));
  if (level == isa::reference && !asks_for_reference(opts)) {
    if (highest != isa::reference) reason = "the CPU lacks FMA";
    accept_fallback(opts, status::unsupported, reason);
  } else if (reason.empty()) {
    reason = cpu::amx_obstacle();
    accept_fallback(opts, status::system_failure, reason);
  }
  return reason;
}

std::shared_ptr<prepared_product> with_shape(runnable_product runnable) {
  auto made = std::make_shared<prepared_product>(std::move(runnable));
  if (made->valid.is_fixed()) made->fixed_shape = measure(made->valid, {});
  return made;
}

void add_kernels(prepared_product& made, const turn_to_generate& turn) {
  const product_plan& plan = made.plan;
  const auto kernels = find_or_make<route_kernels>(
      turn, plan.routes, hash_of(plan.routes),
      [&](const turn_to_generate&) { return generate_routes(plan.routes); });
  made.kernels = kernels.get();
  made.shared = kernels;
  const epilogue_steps& steps = made.valid.steps;
  // A clamp's bounds are doubles, and so are the limits of a byte.
  made.needs_float_modes = steps.goes_through_f32() || !steps.is_bare();
  if (!plan.whole) return;
  made.whole_code = install(*plan.whole, made);
  made.whole_kernel = made.whole_code.get();
  if (!steps.takes_operands() && !is_byte_integer(steps.c_type))
    made.direct_kernel = made.whole_kernel;
  made.direct_needs_float_modes = plan.whole->needs_float_modes();
}

std::shared_ptr<const prepared_product> make(const valid_product& valid, const options& opts,
                                             const product_key& key) {
  runnable_product runnable{valid, plan_product(valid, usable_cpu(valid, opts))};
  const std::string reason = explain_level(valid, runnable.plan.level, opts);
  try {
    // Outside the turn to generate, which a transform takes itself.
    for (const route& way : runnable.plan.routes) {
      if (way.packs_b) runnable.b_packer = make_b_packer(valid, way, opts);
    }
    return find_or_make<prepared_product>(key, hash_of(key), [&](const turn_to_generate& turn) {
      auto made = with_shape(runnable);
      made->key = key;
      made->why_no_better_isa = reason;
      if (!made->plan.routes.empty()) add_kernels(*made, turn);
      made->code_bytes += made->plan.routes.capacity() * sizeof(route);
      return made;
    });
  } catch (const error& refusal) {
    if (refusal.status() != status::system_failure) throw;
    accept_fallback(opts, refusal.status(), refusal.what());
    // Not cached: the system may relent.
    auto made = with_shape({valid});
    made->why_no_better_isa = refusal.what();
    return made;
  }
}

template <class Desc>
std::shared_ptr<const prepared_product> find_or_prepare(const Desc& desc, const options& opts) {
  const product_key key = key_of(desc, opts);
  auto found = find_cached<prepared_product>(key, hash_of(key));
  if (!found) {
    const reference::ieee_arithmetic modes;  // Generating decodes numbers.
    found = make(validate(desc), opts, key);
  }
  if ((opts.verify || process_environment().verify) && !found->is_verified &&
      found->kernels != nullptr) {
    check_product_kernels(*found);
    found->is_verified = true;
  }
  return found;
}

}  // namespace

bool route_kernels::matches(const std::vector<route>& routes) const {
  return std::equal(each.begin(), each.end(), routes.begin(), routes.end(),
                    [](const of_route& held, const route& way) {
                      return held.plan == way.kernel && held.a_copy_of == way.a_copy;
                    });
}

std::shared_ptr<const prepared_product> prepare(const gemm_desc& desc, const options& opts) {
  return find_or_prepare(desc, opts);
}

std::shared_ptr<const prepared_product> prepare(const matmul_desc& desc, const options& opts) {
  return find_or_prepare(desc, opts);
}

}  // namespace tilepack::multiplying
