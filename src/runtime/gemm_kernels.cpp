#include "src/runtime/gemm_kernels.hpp"

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "src/cpu/amx.hpp"
#include "src/runtime/gemm_self_check.hpp"
#include "src/runtime/settings.hpp"

namespace tilepack::runtime {
namespace {

// Set once, so that releasing takes no lock.
std::atomic<const jit::executable_code*> release_kernel;

auto stage_key(const layout::valid_product& valid) {
  const output_stage& stage = valid.output;
  return std::tuple(valid.is_integer(), valid.c_type, valid.accumulate, stage.a_zero_point,
                    stage.b_zero_points, stage.bias, stage.fixed_point, stage.scales, stage.clamp);
}

microkernels generate_family(const plan::microkernel_family& family) {
  const bool uses_tiles = family.method == plan::dot_method::tiles;
  const auto generate =
      uses_tiles ? jit::generate_amx_microkernel : jit::generate_vector_microkernel;
  microkernels made{family,
                    {},
                    {},
                    jit::make_executable(jit::generate_column_dots(family)),
                    jit::make_executable(jit::generate_row_adds(family, plan::lines_at_once)),
                    jit::make_executable(jit::generate_row_adds(family, 1))};
  for (int rows = 1; rows <= family.tile_rows / family.rows_per_kernel(); ++rows) {
    for (int strips = 1; strips <= family.tile_strips; ++strips) {
      made.by_shape.push_back(jit::make_executable(generate(family, rows, strips)));
    }
  }
  if (uses_tiles) made.configure_tiles = jit::make_executable(jit::generate_tile_configure());
  return made;
}

class kernel_store {
 public:
  void supply(prepared_product& prepared) {
    const std::lock_guard<std::mutex> lock(mutex_);
    prepared.kernels = &find_or_make(prepared.plan.family);
    if (prepared.target == isa::amx && !release_) {
      release_ = jit::make_executable(jit::generate_tile_release());
      release_kernel = &release_;
    }
    if (!prepared.valid.has_output_stage()) return;
    jit::executable_code& code = stages_[stage_key(prepared.valid)];
    if (!code) code = jit::make_executable(jit::generate_output_stage(prepared.valid));
    prepared.output_stage = code;
  }

  void check_once(const prepared_product& prepared) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const layout::valid_product& valid = prepared.valid;
    const combination used{prepared.kernels, stage_key(valid), valid.b_is_plain,
                           valid.b.desc.src.order};
    if (checked_.contains(used)) return;
    check_product_kernels(prepared);
    checked_.insert(used);
  }

 private:
  using stage = decltype(stage_key({}));
  using combination = std::tuple<const microkernels*, stage, bool, source_order>;

  const microkernels& find_or_make(const plan::microkernel_family& family) {
    for (const microkernels& held : families_) {
      if (held.family == family) return held;
    }
    return families_.emplace_back(generate_family(family));
  }

  std::mutex mutex_;
  std::list<microkernels> families_;
  std::map<stage, jit::executable_code> stages_;
  std::set<combination> checked_;
  jit::executable_code release_;
};

transform make_b_packer(const prepared_product& prepared, const options& opts) {
  const source_layout& b = prepared.valid.b.desc.src;
  return transform(
      {at_run_time,
       at_run_time,
       {b.type, b.order, at_run_time},
       {.type = b.type, .panel_width = prepared.plan.family.tile_strips * plan::strip_columns},
       prepared.valid.sums_b_itself()},
      opts);
}

}  // namespace

isa multiply_isa(data_type a_type, const options& opts) {
  const isa wanted = plan::multiply_isa(a_type, ceiling_for(opts), cpu::host());
  if (wanted != isa::amx || cpu::amx_obstacle() == nullptr) return wanted;
  return plan::multiply_isa(a_type, isa::avx512_bf16, cpu::host());
}

prepared_product prepare(const layout::valid_product& valid, const options& opts) {
  prepared_product prepared{valid, multiply_isa(valid.a_type, opts)};
  if (prepared.target == isa::reference) return prepared;
  prepared.plan = plan::plan_gemm(valid, prepared.target, cpu::host());
  // Never destroyed, so that other static destructors can still multiply.
  static auto* const store = new kernel_store;
  store->supply(prepared);
  if (valid.b_is_plain) prepared.b_packer = make_b_packer(prepared, opts);
  if (settings_for(opts).verify) store->check_once(prepared);
  return prepared;
}

void release_thread_tiles() noexcept {
  if (const jit::executable_code* kernel = release_kernel) call_kernel(*kernel, nullptr);
}

}  // namespace tilepack::runtime
