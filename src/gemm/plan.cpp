#include "src/gemm/plan.hpp"

#include <algorithm>
#include <utility>

#include "src/core/data_types.hpp"
#include "src/core/steps.hpp"

namespace tilepack::multiplying {
namespace {

// Six rows of two ymm or four zmm vectors leave registers for B, A and one product.
constexpr dim vector_tile_rows = 6;

// More rows than this gain nothing: B's cost is by then spread thinly enough.
constexpr dim most_block_rows = 288;

// A fixed extent needs no block larger than itself.
dim fitted(dim block, dim extent, dim multiple) {
  if (extent == at_run_time || extent >= block) return block;
  return round_up(std::max<dim>(extent, 1), multiple);
}

// The depth at which this many columns of B, or rows of A, fill `bytes`.
dim groups_in(dim bytes, dim lines) {
  const dim groups = bytes / (lines * group_bytes);
  return std::max(groups - groups % block_groups_multiple, block_groups_multiple);
}

// A tile reads A slowly enough for a share of the last-level cache to feed it.
dim a_block_bytes(const cpu::description& cpu) {
  return std::max(cpu.level2_bytes * 5 / 8, cpu.usable_last_level_bytes() / 16);
}

// A deep block visits the sums less often and reads B in long runs, which gains more than keeping B
// in the L1 cache does. So a tile's B takes a quarter of L2, beside the next tile's and its source.
dim deepest_block_groups(const microkernel_family& family, const cpu::description& cpu) {
  // AMX reads A as fast as B, so both must stay in L2.
  if (family.method == dot_method::tiles) return groups_in(cpu.level1_bytes, strip_columns);
  // A widened A is twice as large, and many AVX-512 CPUs have a slow last-level cache.
  const bool spares_a = family.method == dot_method::widened || family.has_masks();
  const dim groups =
      groups_in(cpu.level2_bytes / (spares_a ? 8 : 4), family.tile_strips * strip_columns);
  // Each block of rows reads B again, so depth must leave room for half of the most rows.
  return std::min(groups, groups_in(a_block_bytes(cpu) / family.a_growth(), most_block_rows / 2));
}

dot_method method_for(data_type a_type, isa target) {
  if (a_type == data_type::f32) return dot_method::fma;
  if (target == isa::amx) return dot_method::tiles;
  return target == isa::avx2 || target == isa::avx512 ? dot_method::widened : dot_method::vector;
}

scratch_layout lay_out_scratch(const gemm_plan& plan, const valid_product& valid) {
  dim end = 0;
  const auto take = [&](dim bytes) {
    return std::exchange(end, end + round_up(bytes, cache_line_bytes));
  };
  const dim row_values_bytes = plan.block_rows * group_bytes;
  scratch_layout scratch{};
  scratch.a_copy =
      take(plan.block_rows * a_copy_line_bytes(plan.family, plan.block_groups * group_bytes));
  scratch.a_tail = take(plan.block_rows * cache_line_bytes);
  scratch.b_tail = take(std::max(plan.block_groups, 2 * amx_tile_rows) * cache_line_bytes);
  scratch.b_packed =
      take(valid.b_is_plain ? plan.block_groups * plan.packed_columns * group_bytes : 0);
  scratch.c_edge = take(vector_tile_rows * cache_line_bytes);
  scratch.row_sums = take(row_values_bytes);
  scratch.row_offsets = take(row_values_bytes);
  scratch.sums =
      take(valid.has_output_stage() ? row_values_bytes * (plan.stage_columns + strip_columns) : 0);
  const dim column_bytes = valid.sums_b_itself() ? group_bytes : 0;
  scratch.column_sums = take(plan.stage_columns * column_bytes);
  scratch.packed_column_sums = take(plan.packed_columns * column_bytes);
  scratch.total_bytes = end + cache_line_bytes - 1;
  return scratch;
}

}  // namespace

isa multiply_isa(data_type a_type, isa ceiling, const cpu::description& cpu) {
  if (ceiling < isa::avx2 || !cpu.features.has(cpu::feature::fma)) return isa::reference;
  const isa plain = ceiling >= isa::avx512 ? isa::avx512 : isa::avx2;
  if (a_type == data_type::f32) return plain;
  if (ceiling >= isa::amx) return isa::amx;
  if (a_type == data_type::bf16) return ceiling >= isa::avx512_bf16 ? isa::avx512_bf16 : plain;
  if (ceiling >= isa::avx512_vnni) return isa::avx512_vnni;
  return ceiling == isa::avx2_vnni && cpu.features.has(cpu::feature::avx_vnni) ? isa::avx2_vnni
                                                                               : plain;
}

microkernel_family family_for(data_type a_type, data_type b_type, isa target) {
  const dot_method method = method_for(a_type, target);
  if (method == dot_method::tiles) return {target, a_type, b_type, method, 2 * amx_tile_rows, 2};
  const dim strips = target >= isa::avx512 ? most_strips : 1;
  return {target, a_type, b_type, method, vector_tile_rows, strips};
}

gemm_plan plan_gemm(const valid_product& valid, isa target, const cpu::description& cpu) {
  gemm_plan plan{};
  plan.family = family_for(valid.a_type, valid.b_type(), target);
  const dim tile_rows = plan.family.tile_rows;
  const dim tile_columns = plan.family.tile_strips * strip_columns;
  // A row-major B is read in runs of several lines; a transposed one is contiguous down a tile.
  const bool rows_are_lines = valid.b_is_plain && valid.b.desc.src.order == source_order::k_by_n;
  const dim least_packed_columns = rows_are_lines ? 2 * most_strips * strip_columns : tile_columns;
  // What has been packed waits in L2.
  const dim groups = std::min(deepest_block_groups(plan.family, cpu),
                              groups_in(cpu.level2_bytes / 2, least_packed_columns));
  const dim k = valid.b.desc.k;
  plan.block_groups =
      fitted(groups, k == at_run_time ? k : steps_over(k, valid.b.k_group), block_groups_multiple);
  plan.wide_panel_groups = plan.block_groups;
  if (plan.family.method != dot_method::tiles) {
    plan.wide_panel_groups =
        std::min(plan.block_groups, groups_in(cpu.level1_bytes / 2, strip_columns));
  }
  // A shallow block is packed half an L1 cache at a time, to spread the cost of each call.
  const dim level1_columns = cpu.level1_bytes / 2 / (plan.block_groups * group_bytes);
  plan.packed_columns =
      std::max(least_packed_columns, level1_columns - level1_columns % tile_columns);

  const dim row_bytes = a_copy_line_bytes(plan.family, plan.block_groups * group_bytes);
  const dim rows = std::min(a_block_bytes(cpu) / row_bytes, most_block_rows);
  plan.block_rows = fitted(std::max(rows - rows % tile_rows, tile_rows), valid.m, tile_rows);
  // A's block is prepared again for each block of sums, so those are wide.
  plan.stage_columns =
      fitted(round_up(cpu.level2_bytes / 1024, tile_columns), valid.b.desc.n, tile_columns);
  plan.scratch = lay_out_scratch(plan, valid);
  return plan;
}

dim block_groups_for(const gemm_plan& plan, dim packed_ld) {
  // The lines of a strip of a wide panel are far apart: they take many pages and few cache sets.
  return packed_ld > most_strips * strip_columns ? plan.wide_panel_groups : plan.block_groups;
}

dim a_copy_line_bytes(const microkernel_family& family, dim bytes) {
  // An odd number of lines keeps the rows of a tile out of each other's cache sets.
  return (steps_over(bytes * family.a_growth(), cache_line_bytes) | 1) * cache_line_bytes;
}

bool copy_pays(dim a_line_bytes, dim columns) {
  // Long rows each take a page, and often share cache sets. A few tiles' use repays the copy.
  return a_line_bytes >= 1024 && columns >= 256;
}

}  // namespace tilepack::multiplying
