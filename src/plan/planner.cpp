#include "src/plan/planner.hpp"

#include <algorithm>
#include <cstddef>

#include "src/plan/loop_nests.hpp"

namespace tilepack::plan {
namespace {

constexpr block any_block{at_run_time, at_run_time, at_run_time, at_run_time,
                          at_run_time, at_run_time, at_run_time, at_run_time,
                          at_run_time, at_run_time, at_run_time};

// The widths that consumers read. Wider panels hide the cost of a column loop by themselves.
constexpr dim usual_columns_multiple = 8;
constexpr dim most_usual_columns = 64;

// A server's last level can be hundreds of MiB, but it belongs to all of its cores.
constexpr dim most_usable_cache_bytes = 32 << 20;

// Constant offsets become 32-bit displacements, and loops run a few strides past their end.
constexpr std::size_t most_specialised_span_bytes = 1 << 26;

pass pass_for(const kernel_family& family, route taken, const block& extent) {
  return {taken, extent, loop_nest(family, taken, extent)};
}

summed sums_of(const transform_desc& desc) {
  if (!desc.column_sums) return summed::nothing;
  return desc.dst.type == data_type::s8 ? summed::signed_bytes : summed::unsigned_bytes;
}

bool writes_whole_lines(const block& part, std::uintptr_t dst_address) {
  const auto first = static_cast<dim>(dst_address % cache_line_bytes) + part.dst_offset_bytes;
  return part.columns % line_columns == 0 &&
         (first | part.dst_line_bytes | part.dst_panel_bytes) % cache_line_bytes == 0;
}

block from_row(const kernel_family& family, block part, dim row) {
  const bool rows_are_lines = family.order == source_order::k_by_n;
  part.rows -= row;
  part.src_offset_bytes += row * (rows_are_lines ? part.src_line_bytes : family.element_bytes);
  part.dst_offset_bytes += row / family.k_group() * part.dst_line_bytes;
  return part;
}

}  // namespace

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  dim columns = desc.dst.panel_width;
  if (desc.n != at_run_time && (columns == automatic || desc.n < columns)) columns = desc.n;
  const bool usual =
      columns > 0 && columns <= most_usual_columns && columns % usual_columns_multiple == 0;
  return {{target, desc.src.order, valid.element_bytes, sums_of(desc)}, usual ? columns : 0};
}

size_classes size_classes_for(const cpu::description& cpu, dim element_bytes) {
  // Once source and destination fill half of the last level, little is left there for a consumer
  // to find, and streaming stores save reading the destination in.
  const dim cache_bytes = std::min(cpu.last_level_bytes, most_usable_cache_bytes);
  return {.blocked_from = 4 * cpu.level1_bytes / element_bytes,
          .streamed_from = cache_bytes / 4 / element_bytes};
}

pack_plan plan_general(const general_kernel& kernel) {
  pack_plan plan{kernel.family, true, {}};
  const auto add = [&](route taken, const block& extent) {
    plan.passes.push_back(pass_for(kernel.family, taken, extent));
  };
  block usual = any_block;
  if (kernel.usual_columns != 0) {
    usual.columns = kernel.usual_columns;
    add(route::usual_width, usual);
  }
  add(route::direct, any_block);
  add(route::zeros, any_block);
  add(route::blocked, usual);
  if (kernel.usual_columns % line_columns == 0) add(route::streamed, usual);
  return plan;
}

std::optional<pack_plan> plan_specialised(const layout::geometry& matrix,
                                          const kernel_family& family, const size_classes& sizes) {
  const layout::buffer_sizes spans = layout::sizes_of(matrix, layout::whole(matrix));
  // Streaming depends on the alignment of each call's destination.
  if (matrix.empty() || matrix.k * matrix.n >= sizes.streamed_from ||
      std::max(spans.source_bytes, spans.padded_bytes) > most_specialised_span_bytes) {
    return std::nullopt;
  }
  pack_plan plan{family, false, {}};
  block_queue queue;
  queue_blocks({plan.family, 0}, sizes, matrix, layout::whole(matrix), nullptr, queue);
  for (const queued_block* next = queue.data(); next->taken != route::end_of_queue; ++next) {
    plan.passes.push_back(pass_for(plan.family, next->taken, next->extent));
  }
  return plan;
}

queued_block* route_large_block(const general_kernel& kernel, bool may_stream,
                                std::uintptr_t dst_address, queued_block* queued) {
  const queued_block whole = *queued;
  const dim rows = whole.extent.rows - whole.extent.rows % blocked_rows_multiple(kernel.family);
  const bool is_edge = kernel.usual_columns != 0 && whole.taken != route::usual_width;
  if (rows == 0 || is_edge) return queued + 1;

  const bool streams = may_stream && writes_whole_lines(whole.extent, dst_address);
  queued->taken = streams ? route::streamed : route::blocked;
  queued->extent.rows = rows;
  if (rows == whole.extent.rows) return queued + 1;
  queued[1] = {whole.taken, from_row(kernel.family, whole.extent, rows)};
  return queued + 2;
}

}  // namespace tilepack::plan
