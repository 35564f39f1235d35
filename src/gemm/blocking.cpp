// MC and KC from the caches, and the scratch that they need.
#include <algorithm>
#include <utility>

#include "src/core/steps.hpp"
#include "src/gemm/kernel_args.hpp"
#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {
namespace {

// More rows than this gain nothing: B's cost is by then spread thinly enough.
constexpr dim most_mc = 288;
constexpr dim most_kc = 16384;

// A's block is copied again for each block of partials, so those are wide.
constexpr dim usual_nc = 1024;

// For the threads of a `matmul`, each of which packs its own part of B.
constexpr dim most_packed_slots = 32;

// A fixed extent needs no block larger than itself.
dim fitted(dim block, dim extent, dim multiple) {
  block = std::max(block - block % multiple, multiple);
  if (extent == at_run_time || extent >= block) return block;
  return round_up(std::max<dim>(extent, 1), multiple);
}

// A tile reads A slowly enough for a share of the last-level cache to feed it.
dim a_block_bytes(const cpu::description& cpu) {
  return std::max(cpu.level2_bytes * 5 / 8, cpu.usable_last_level_bytes() / 16);
}

// The depth at which this many columns of B fill `bytes`.
dim depth_in(dim bytes, dim columns, const kernel_plan& kernel) {
  return 8 * bytes / (columns * row_of(kernel.b_type).bits);
}

// A deep block visits the partials less often and reads B in long runs, which gains more than
// keeping B in the L1 cache does.
dim deepest_block(const route& way, const cpu::description& cpu) {
  const kernel_plan& kernel = way.kernel;
  const dim a_bytes = kernel.a_element_bytes();
  if (kernel.is_one_tile_high) return cpu.level2_bytes / 4 / (kernel.mr * a_bytes);
  if (kernel.order == b_order::columns) return cpu.level2_bytes / (64 * a_bytes);
  // AMX reads A as fast as B, so only one of them can come from L2.
  if (kernel.method == dot_method::tiles)
    return depth_in(cpu.level1_bytes * 3 / 4, kernel.nr(), kernel);
  const dim depth = depth_in(cpu.level2_bytes / 4, kernel.nr(), kernel);
  // Each block of rows reads B again, so depth must leave room for half of the most rows.
  return std::min(depth, a_block_bytes(cpu) / (most_mc / 2 * a_bytes));
}

void choose_blocks(const valid_product& valid, const cpu::description& cpu, route& way) {
  const kernel_plan& kernel = way.kernel;
  dim kc = std::min(deepest_block(way, cpu), most_kc);
  // What has been packed waits in L2.
  if (way.packs_b) kc = std::min(kc, depth_in(cpu.level2_bytes / 2, way.packed_columns, kernel));
  way.kc = fitted(kc, valid.b.desc.k, way.k_multiple());
  // The lines of a strip of a wide B are far apart: they take many pages and few cache sets.
  way.wide_kc = std::min(way.kc, fitted(depth_in(cpu.level1_bytes / 2, word_line_columns, kernel),
                                        at_run_time, way.k_multiple()));
  if (kernel.is_one_tile_high || kernel.order == b_order::rows)
    way.wide_pass_bytes = kernel.prefetch == prefetching::streams ? 1 : cpu.level2_bytes / 4;
  const dim rows =
      std::min({a_block_bytes(cpu) / (way.kc * kernel.a_element_bytes()), most_mc, way.most_rows});
  way.mc = fitted(round_up(rows, kernel.mr), valid.m, kernel.mr);
}

scratch_layout lay_out_scratch(const valid_product& valid, const std::vector<route>& routes) {
  const dim n = valid.b.desc.n;
  scratch_layout most{};  // sizes, at first
  const auto raise = [](dim& size, dim needed) { size = std::max(size, needed); };
  for (const route& way : routes) {
    raise(most.rows, way.mc);
    const dim nc = fitted(std::min(usual_nc * most_mc / way.mc, most_nc), n, word_line_columns);
    if (way.kernel.has_epilogue())
      raise(most.partials, way.mc * (nc + word_line_columns) * group_bytes);
    if (way.packs_b) {
      const dim tasks = n == at_run_time || valid.m == at_run_time
                            ? most_packed_slots
                            : steps_over(std::min(valid.m, way.mc), 32) * steps_over(n, 32);
      raise(most.packed_b,
            std::clamp<dim>(tasks, 1, most_packed_slots) * packed_slot_bytes(way, way.kernel.nr()));
    }
    if (!way.a_copy) continue;
    const a_copy_plan& copy = *way.a_copy;
    // AMX may load a whole line where a segment has half of one.
    raise(most.a_copy, way.mc * a_copy_ld_bytes(copy, way.kc) + cache_line_bytes);
    raise(most.a_tail, way.mc * copy.chunk * element_bytes(copy.a_type));
    if (copy.segment_rows != 0)
      raise(most.a_records, way.kc / copy.segment_rows * way.mc * dim{sizeof(a_record)});
  }
  most.partials_bytes = most.partials;
  most.packed_b_bytes = most.packed_b;
  most.row_sums = valid.steps.has_integer_accumulators() ? 3 * most.rows * sum_bytes : 0;
  most.column_sums = valid.sums_b_itself() ? fitted(most_nc, n, word_line_columns) * sum_bytes : 0;
  dim end = 0;
  for (dim* part : {&most.a_copy, &most.a_records, &most.a_tail, &most.row_sums, &most.partials,
                    &most.column_sums, &most.packed_b}) {
    *part = std::exchange(end, end + round_up(*part, cache_line_bytes));
  }
  most.total_bytes = end + cache_line_bytes - 1;
  return most;
}

}  // namespace

void plan_blocks(const valid_product& valid, const cpu::description& cpu, product_plan& plan) {
  for (route& way : plan.routes) choose_blocks(valid, cpu, way);
  plan.scratch = lay_out_scratch(valid, plan.routes);
}

dim a_copy_ld_bytes(const a_copy_plan& copy, dim elements) {
  // An odd number of lines keeps the rows of a tile out of each other's cache sets.
  return (steps_over(elements * copy.copied_element_bytes(), cache_line_bytes) | 1) *
         cache_line_bytes;
}

dim packed_slot_bytes(const route& way, dim columns) {
  return columns * (way.kc * element_bytes(way.kernel.b_type) + sum_bytes);
}

dim packed_slots(const scratch_layout& scratch, const route& way) {
  return scratch.packed_b_bytes / packed_slot_bytes(way, way.kernel.nr());
}

scratch_layout share_of(scratch_layout scratch, const route& way, dim rows, dim tasks, dim index) {
  const dim first_row = index * rows;
  scratch.rows = rows;
  scratch.partials_bytes = rows * (scratch.partials_bytes / way.mc & -cache_line_bytes);
  scratch.partials += index * scratch.partials_bytes;
  scratch.packed_b_bytes = packed_share_bytes(scratch, tasks);
  scratch.packed_b += index * scratch.packed_b_bytes;
  scratch.row_sums += 3 * first_row * sum_bytes;
  if (!way.a_copy) return scratch;
  const a_copy_plan& copy = *way.a_copy;
  scratch.a_copy += first_row * a_copy_ld_bytes(copy, way.kc);
  scratch.a_tail += first_row * copy.chunk * element_bytes(copy.a_type);
  if (copy.segment_rows != 0)
    scratch.a_records += way.kc / copy.segment_rows * first_row * dim{sizeof(a_record)};
  return scratch;
}

}  // namespace tilepack::multiplying
