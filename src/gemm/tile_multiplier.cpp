#include "src/gemm/tile_multiplier.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "src/core/data_types.hpp"
#include "src/core/steps.hpp"

namespace tilepack::multiplying {
namespace {

void copy_lines(std::byte* to, dim to_line_bytes, const std::byte* from, dim from_line_bytes,
                dim lines, dim bytes) {
  for (dim line = 0; line < lines; ++line) {
    std::memcpy(to + line * to_line_bytes, from + line * from_line_bytes,
                static_cast<std::size_t>(bytes));
  }
}

// Part of a strip of B, completed with zeros to `padded_lines` whole lines.
void copy_strip(std::byte* to, const std::byte* from, dim from_line_bytes, dim lines, dim columns,
                dim padded_lines) {
  std::memset(to, 0, static_cast<std::size_t>(padded_lines * cache_line_bytes));
  copy_lines(to, cache_line_bytes, from, from_line_bytes, lines, columns * group_bytes);
}

// In one line of bf16 pairs.
void clear_odd_rows(std::byte* line) {
  std::array<std::uint32_t, strip_columns> pairs{};
  std::memcpy(pairs.data(), line, sizeof pairs);
  for (std::uint32_t& pair : pairs) pair &= 0xFFFF;
  std::memcpy(line, pairs.data(), sizeof pairs);
}

const std::byte* address_of(const b_block& b, dim column) {
  const geometry& m = b.matrix;
  const dim panel = divide(column, m.panel_width);
  const dim offset = m.data_offset + panel * m.panel_stride + b.row * m.panel_ld(panel) +
                     (column - panel * m.panel_width) * m.k_group;
  return b.elements + offset * m.element_bytes();
}

// Sets `walk` to the first of `tiles` shares, and returns the bytes from one share to the next.
dim share_out(prefetch_walk& walk, const lookahead& ahead, dim tiles, const k_split& k) {
  const dim runs = steps_over(ahead.runs, tiles);
  const dim iterations = std::max<dim>(k.steps / steps_per_iteration, 1);
  const dim step_bytes = std::min(steps_over(runs * ahead.run_bytes, iterations), cache_line_bytes);
  walk = {ahead.first, step_bytes, ahead.run_bytes, ahead.stride_bytes - ahead.run_bytes};
  return runs * ahead.stride_bytes;
}

}  // namespace

k_split tile_multiplier::split(dim bytes) const {
  const dim whole_groups_bytes = round_up(bytes, group_bytes);
  const dim step_bytes =
      uses_tiles() ? std::min(whole_groups_bytes, cache_line_bytes) : group_bytes;
  return {bytes, step_bytes, bytes / step_bytes, bytes % step_bytes};
}

// Only a tile's last strip may be short, and all its strips share one line stride.
dim tile_multiplier::tile_columns(const b_block& b, dim column, dim strips) const {
  const geometry& m = b.matrix;
  const dim into_strip = column % strip_columns;
  dim end = column - into_strip + (into_strip == 0 ? strips : 1) * strip_columns;
  const dim last_panel_begin = m.whole_panels * m.panel_width;
  if (m.tail == column_tail::narrowed && column < last_panel_begin) {
    end = std::min(end, last_panel_begin);
  }
  const dim columns = std::min(end, b.end) - column;
  // Without masks, a short strip is a tile of its own.
  if (plan_.family.has_masks() || columns < strip_columns) return columns;
  return columns - columns % strip_columns;
}

// Points both runs at these columns of B, or at a padded copy where a kernel would read past them.
void tile_multiplier::aim_at_b(tile_call& call, const k_split& k, const b_block& b, dim column,
                               dim columns) const {
  k_run& body = call.runs[0];
  k_run& tail = call.runs[1];
  const dim b_line_bytes = b.matrix.panel_ld(divide(column, b.matrix.panel_width)) * group_bytes;
  const dim step_lines = k.step_bytes / group_bytes;
  const dim body_lines = k.steps * step_lines;
  const dim tail_lines = steps_over(k.tail_bytes, group_bytes);
  // Without masks a kernel reads whole strips; an AMX step reads all its lines.
  const bool copies_all = !plan_.family.has_masks() && columns < strip_columns;
  // What follows an odd K in its pair may be a NaN, which A's zero would not cancel.
  const bool ends_in_pair = !plan_.family.is_integer() && k.bytes % group_bytes != 0;
  const bool copies_tail = tail_lines != 0 && (tail_lines < step_lines || ends_in_pair);
  body.b_line_bytes = copies_all ? cache_line_bytes : b_line_bytes;
  tail.b_line_bytes = copies_tail ? cache_line_bytes : body.b_line_bytes;

  std::byte* copy = scratch_ + plan_.scratch.b_tail;
  for (std::size_t strip = 0; columns > 0; ++strip) {
    body.b[strip] = address_of(b, column);
    if (copies_all) {
      const dim lines = body_lines + tail_lines;
      copy_strip(copy, body.b[strip], b_line_bytes, lines, columns, lines);
      body.b[strip] = copy;
      if (ends_in_pair) clear_odd_rows(copy + body_lines * cache_line_bytes);
    }
    if (tail_lines != 0) tail.b[strip] = body.b[strip] + body_lines * body.b_line_bytes;
    if (copies_tail && !copies_all) {
      copy_strip(copy, tail.b[strip], b_line_bytes, tail_lines, std::min(columns, strip_columns),
                 step_lines);
      if (ends_in_pair) clear_odd_rows(copy + (tail_lines - 1) * cache_line_bytes);
      tail.b[strip] = copy;
      copy += step_lines * cache_line_bytes;
    }
    call.last_strip_mask = (1 << std::min(columns, strip_columns)) - 1;
    column += strip_columns;
    columns -= strip_columns;
  }
}

// The B that one column of tiles reads, as runs that `tiles` can share out. `first` is left at 0.
lookahead tile_multiplier::columns_ahead(const b_block& b, dim tiles, const k_split& k) const {
  const dim b_line_bytes = b.matrix.ld * group_bytes;
  const dim tile_line_bytes = plan_.family.tile_strips * cache_line_bytes;
  if (b_line_bytes > tile_line_bytes) return {0, k.steps, tile_line_bytes, b_line_bytes};
  const dim share_bytes = steps_over(k.steps * b_line_bytes, tiles);
  return {0, tiles, share_bytes, share_bytes};
}

dim tile_multiplier::tile_height(dim row, dim rows) const {
  // AMX is configured anew for each height, so a short tile that ended the last columns goes first.
  if (row == 0 && uses_tiles()) {
    const dim short_rows = rows % plan_.family.tile_rows;
    if (short_rows != 0 && configured_[0] == short_rows) return short_rows;
  }
  return next_tile_rows(plan_.family, rows - row);
}

void tile_multiplier::multiply(const a_block& a, dim rows, const k_split& k, const b_block& b,
                               const sums_block& sums) {
  const auto* row_offsets = reinterpret_cast<std::int32_t*>(scratch_ + plan_.scratch.row_offsets);
  tile_call call;  // not zeroed first: compilers do that with a slow `rep stos`
  call.runs[0].steps = k.steps;
  call.runs[0].a_line_bytes = a.body.line_bytes;
  call.runs[1].steps = k.tail_bytes != 0 ? 1 : 0;
  call.runs[1].a_line_bytes = a.tail.line_bytes;
  call.accumulates = sums.accumulates ? 1 : 0;

  const dim row_tiles = steps_over(rows, plan_.family.tile_rows);
  const dim strips = plan_.family.strips_beside(rows);
  const dim share_stride_bytes =
      b.after ? share_out(call.prefetch, *b.after,
                          row_tiles * steps_over(b.end - b.begin, strips * strip_columns), k)
              : share_out(call.prefetch, columns_ahead(b, row_tiles, k), row_tiles, k);

  for (dim column = b.begin, columns = 0; column < b.end; column += columns) {
    columns = tile_columns(b, column, strips);
    aim_at_b(call, k, b, column, columns);
    if (!b.after) {
      const dim next = std::min(column + columns, b.end - 1);
      call.prefetch.first = reinterpret_cast<std::uintptr_t>(address_of(b, next));
    }
    for (dim row = 0, height = 0; row < rows; row += height) {
      height = tile_height(row, rows);
      call.runs[0].a = a.body.first + row * a.body.line_bytes;
      call.runs[1].a = a.tail.first + row * a.tail.line_bytes;
      call.sums = sums.first + row * sums.line_bytes + (column - b.begin) * group_bytes;
      call.sums_line_bytes = sums.line_bytes;
      call.row_offsets = row_offsets + row;
      run_tile(call, height, columns, k);
      call.prefetch.first += static_cast<std::uintptr_t>(share_stride_bytes);
    }
  }
}

void tile_multiplier::run_tile(tile_call& call, dim rows, dim columns, const k_split& k) {
  if (uses_tiles()) configure_tiles(rows, columns, k.step_bytes);
  const jit::executable_code& kernel = kernels_.for_tile(rows, steps_over(columns, strip_columns));
  if (plan_.family.has_masks() || columns >= strip_columns) return call_kernel(kernel, &call);

  // Without masks, a short strip's sums pass through the scratch.
  std::byte* edge = scratch_ + plan_.scratch.c_edge;
  std::byte* sums = std::exchange(call.sums, edge);
  const dim sums_line_bytes = std::exchange(call.sums_line_bytes, cache_line_bytes);
  if (call.accumulates != 0) copy_strip(edge, sums, sums_line_bytes, rows, columns, rows);
  call_kernel(kernel, &call);
  copy_lines(sums, sums_line_bytes, edge, cache_line_bytes, rows, columns * group_bytes);
}

void tile_multiplier::configure_tiles(dim rows, dim columns, dim depth_bytes) {
  const std::array<dim, 3> shape{rows, columns, depth_bytes};
  if (std::exchange(configured_, shape) == shape) return;
  cpu::tile_config config{.palette = 1};
  const auto set = [&](int tile, dim tile_rows, dim row_bytes) {
    config.rows.at(static_cast<std::size_t>(tile)) = static_cast<std::uint8_t>(tile_rows);
    config.row_bytes.at(static_cast<std::size_t>(tile)) = static_cast<std::uint16_t>(row_bytes);
  };
  for (int half = 0; half * amx_tile_rows < rows; ++half) {
    const dim half_rows = std::min(rows - half * amx_tile_rows, amx_tile_rows);
    set(a_tile(half), half_rows, depth_bytes);
    for (int strip = 0; strip * strip_columns < columns; ++strip) {
      const dim strip_bytes =
          std::min(columns - strip * strip_columns, strip_columns) * group_bytes;
      set(b_tile(strip), depth_bytes / group_bytes, strip_bytes);
      set(sums_tile(half, strip), half_rows, strip_bytes);
    }
  }
  amx_.configure(config);
}

}  // namespace tilepack::multiplying
