#include "src/gemm/prepare.hpp"

#include <tuple>

#include <tilepack/text.hpp>

#include "src/cache/install_kernel.hpp"
#include "src/cache/settings.hpp"
#include "src/cpu/amx.hpp"
#include "src/gemm/self_check.hpp"

namespace tilepack::multiplying {
namespace {

auto stage_key(const valid_product& valid) {
  const output_stage& stage = valid.output;
  return std::tuple(valid.is_integer(), valid.c_type, valid.accumulate, stage.a_zero_point,
                    stage.b_zero_points, stage.bias, stage.fixed_point, stage.scales, stage.clamp);
}

using stage_steps = decltype(stage_key({}));

struct stage_kernel : cache_entry {
  static constexpr entry_kind kind = entry_kind::output_stage;

  stage_steps steps;
  jit::executable_code code;

  bool matches(const stage_steps& key) const { return steps == key; }
};

// Remembers that these kernels agreed with the reference. Generating them again changes nothing.
struct passed_check : cache_entry {
  static constexpr entry_kind kind = entry_kind::check;
  using combination = std::tuple<microkernel_family, stage_steps, bool, source_order>;

  combination used;

  bool matches(const combination& key) const { return used == key; }
};

std::size_t hash_of(const stage_steps& steps) {
  std::size_t mixed = 0;
  std::apply([&](auto... step) { ((mixed = mixed * 17 + static_cast<std::size_t>(step)), ...); },
             steps);
  return mixed;
}

std::shared_ptr<microkernels> generate_family(const microkernel_family& family) {
  auto made = std::make_shared<microkernels>();
  made->family = family;
  const auto install = [&](const std::vector<std::uint8_t>& code, const std::string& job) {
    return install_kernel(code, family.target, *made, [&] {
      return "multiply " + to_string(family.a_type) + " by " + to_string(family.b_type) + ", " +
             job;
    });
  };
  made->column_dots = install(jit::generate_column_dots(family), "one row by plain columns");
  made->row_adds = install(jit::generate_row_adds(family, lines_at_once), "one row by plain rows");
  made->one_row_add = install(jit::generate_row_adds(family, 1), "one row by a plain row");

  const bool uses_tiles = family.method == dot_method::tiles;
  const auto generate =
      uses_tiles ? jit::generate_amx_microkernel : jit::generate_vector_microkernel;
  for (int rows = 1; rows <= family.tile_rows / family.rows_per_kernel(); ++rows) {
    for (int strips = 1; strips <= family.strips_beside(rows); ++strips) {
      made->by_shape.push_back(install(generate(family, rows, strips),
                                       std::to_string(rows * family.rows_per_kernel()) + " x " +
                                           std::to_string(strips * strip_columns)));
    }
    made->by_shape.resize(static_cast<std::size_t>(rows * most_strips));
  }
  return made;
}

std::shared_ptr<stage_kernel> generate_stage(const valid_product& valid) {
  auto made = std::make_shared<stage_kernel>();
  made->steps = stage_key(valid);
  made->code = install_kernel(jit::generate_output_stage(valid), isa::avx2, *made,
                              [&] { return "output stage to " + to_string(valid.c_type); });
  return made;
}

jit::executable_code output_stage_of(const valid_product& valid) {
  const auto make = [&](const turn_to_generate&) { return generate_stage(valid); };
  return find_or_make<stage_kernel>(stage_key(valid), hash_of(stage_key(valid)), make)->code;
}

// Outside the turn to generate, because the check makes a transform.
void check_once(const prepared_product& prepared) {
  const valid_product& valid = prepared.valid;
  const passed_check::combination used{prepared.plan.family, stage_key(valid), valid.b_is_plain,
                                       valid.b.desc.src.order};
  const std::size_t hash = hash_of(stage_key(valid));
  if (find_cached<passed_check>(used, hash)) return;
  check_product_kernels(prepared);
  find_or_make<passed_check>(used, hash, [&](const turn_to_generate&) {
    auto made = std::make_shared<passed_check>();
    made->used = used;
    return made;
  });
}

transform make_b_packer(const prepared_product& prepared, const options& opts) {
  const source_layout& b = prepared.valid.b.desc.src;
  return transform(
      {at_run_time,
       at_run_time,
       {b.type, b.order, at_run_time},
       {.type = b.type, .panel_width = prepared.plan.family.tile_strips * strip_columns},
       prepared.valid.sums_b_itself()},
      opts);
}

void add_kernels(prepared_product& prepared, const options& opts) {
  const valid_product& valid = prepared.valid;
  prepared.plan = plan_gemm(valid, prepared.target, cpu::host());
  const microkernel_family& family = prepared.plan.family;
  prepared.kernels =
      find_or_make<microkernels>(family, static_cast<std::size_t>(family.target),
                                 [&](const turn_to_generate&) { return generate_family(family); });
  if (valid.has_output_stage()) prepared.output_stage = output_stage_of(valid);
  if (valid.b_is_plain) {
    // Its fallback is the whole product's.
    prepared.b_packer = make_b_packer(prepared, {opts.max_isa, opts.verify});
    if (prepared.b_packer->selected_isa() == isa::reference) {
      throw error(status::system_failure, prepared.b_packer->why_no_better_isa());
    }
  }
  if (settings_for(opts).verify) check_once(prepared);
}

std::string explain_level(const prepared_product& prepared, const options& opts) {
  const isa wanted = prepared.valid.a_type == data_type::f32 ? isa::avx512 : isa::amx;
  if (prepared.target == wanted) return "";
  std::string reason = why_without(
      cpu::allowed_by(wanted).without({cpu::feature::avx_vnni, cpu::feature::avx512vbmi}),
      opts.max_isa);
  if (prepared.target == isa::reference && !asks_for_reference(opts)) {
    if (cpu::highest_level(features_for(opts)) != isa::reference) reason = "the CPU lacks FMA";
    accept_fallback(opts, status::unsupported, reason);
  } else if (prepared.valid.is_integer() &&
             prepared.target < cpu::highest_level(features_for(opts)) &&
             cpu::highest_level(features_for(opts)) == isa::avx2_vnni) {
    reason += ", and the CPU lacks AVX-VNNI";
  } else if (reason.empty()) {
    reason = cpu::amx_obstacle();
    accept_fallback(opts, status::system_failure, reason);
  }
  return reason;
}

// It asks for AMX only if it would use it.
isa usable_isa(data_type a_type, const options& opts) {
  const isa wanted = multiply_isa(a_type, cpu::highest_level(features_for(opts)), cpu::host());
  if (wanted != isa::amx || cpu::amx_obstacle() == nullptr) return wanted;
  return multiply_isa(a_type, isa::avx512_bf16, cpu::host());
}

}  // namespace

prepared_product prepare(const valid_product& valid, const options& opts) {
  prepared_product prepared{valid, usable_isa(valid.a_type, opts)};
  prepared.why_no_better_isa = explain_level(prepared, opts);
  try {
    if (prepared.target != isa::reference) add_kernels(prepared, opts);
  } catch (const error& refusal) {
    if (refusal.status() != status::system_failure) throw;
    accept_fallback(opts, refusal.status(), refusal.what());
    return {.valid = valid, .why_no_better_isa = refusal.what()};
  }
  return prepared;
}

}  // namespace tilepack::multiplying
