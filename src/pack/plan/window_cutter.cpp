#include "src/pack/plan/window_cutter.hpp"

#include <algorithm>

#include "src/core/cache_lines.hpp"

namespace tilepack::packing {
namespace {

// The first one after `position`, or `limit` if that comes sooner or the period is 1 or less.
dim next_multiple(dim position, dim period, dim limit) {
  if (period <= 1) return limit;
  const dim past = position - divide(position, period) * period;
  return position + std::min(period - past, limit - position);
}

// The units from `offset_bytes` to a cache line, or 0 unless all lines agree on a whole number.
dim units_to_line(const void* buffer, dim offset_bytes, dim line_bytes, dim unit_bytes) {
  const dim gap_bytes = -place_in_line(buffer, offset_bytes) & (cache_line_bytes - 1);
  return line_bytes % cache_line_bytes == 0 && gap_bytes % unit_bytes == 0 ? gap_bytes / unit_bytes
                                                                           : 0;
}

struct row_span {
  dim begin;
  dim rows;
  bool within_group;
  dim bands = 1;
};

// `completes` says that K ends at `end`, and that tiles pad its group.
row_span rows_from(dim k, dim end, dim group, bool completes) {
  const dim rows = end - k;
  if (const dim in_group = k & (group - 1)) return {k, std::min(rows, group - in_group), true};
  if (completes) return {k, rows, false};
  return rows < group ? row_span{k, rows, true} : row_span{k, rows & -group, false};
}

class window_cutter {
 public:
  window_cutter(const kernel_key& key, const routing& routes, const call& asked,
                const transform_args& args, kernel_call& call, queue_reader reader)
      : key_(key),
        routes_(routes),
        asked_(asked),
        m_(asked.matrix),
        args_(args),
        call_(call),
        reader_(reader),
        next_(call.queue.data()),
        is_large_(args.stores == store_hint::streaming ||
                  elements_in(asked.window) >= routes.blocked_from),
        aligns_(m_.k * m_.n >= routes.aligned_from) {}

  bool cut() {
    region done = asked_.window;
    row_span rows{};
    for (dim k = done.k_begin; k < done.k_end && !overflows_; k += rows.bands * rows.rows) {
      rows = next_rows(k, done.k_end);
      cut_columns(rows, done.n_begin, done.n_end, false);
    }
    if (key_.kind != transform_kind::unpack) {
      if (!rows.within_group) done.k_end = (done.k_end + m_.k_group - 1) & -m_.k_group;
      // The last element of an odd extent came with the zero that shares its byte.
      if (m_.packed_bits == 4 && m_.k_group == 1) done.n_end += done.n_end % 2;
      if (m_.packed_bits == 4 && m_.k_group > 1) done.k_end += done.k_end % 2;
      const region written = with_padding(m_, asked_.window);
      pad({done.k_end, written.k_end, done.n_begin, done.n_end});
      pad({done.k_begin, written.k_end, done.n_end, written.n_end});
    }
    flush();
    return !overflows_;
  }

 private:
  void pad(const region& part) {
    for (dim k = part.k_begin; k < part.k_end && part.n_begin < part.n_end && !overflows_;) {
      const row_span rows = rows_from(k, block_end(k, part.k_end), m_.k_group, false);
      cut_columns(rows, part.n_begin, part.n_end, true);
      k += rows.rows;
    }
  }

  void flush() {
    next_->taken = route::end_of_queue;
    if (reader_ != nullptr && next_ != call_.queue.data()) reader_(args_.src, args_.dst, &call_);
    next_ = call_.queue.data();
  }

  bool gathers(source_order along) const { return key_.has(role::indices) && m_.order == along; }

  dim block_end(dim k, dim end) const {
    return m_.k_block == 0 ? end : k + std::min(m_.k_block - k % m_.k_block, end - k);
  }

  // Where scales or zero points next change, except where each row or column has its own.
  dim next_edge(source_order along, dim value_grid::*extent, dim position, dim limit) const {
    if (!routes_.has_operands || gathers(along)) return limit;
    return next_multiple(position, asked_.grids.scales.*extent,
                         next_multiple(position, asked_.grids.zero_points.*extent, limit));
  }

  row_span next_rows(dim k, dim end) const {
    end = block_end(k, end);
    const dim band_rows = key_.band_rows;
    if (band_rows != 0 && k % band_rows == 0 && end - k >= band_rows) {
      return {k, band_rows, false, (end - k) / band_rows};
    }
    end = next_edge(source_order::k_by_n, &value_grid::k_extent, k, end);
    row_span span = rows_from(k, end, m_.k_group, key_.completes_groups && end == m_.k);
    if (aligns_ && m_.order == source_order::n_by_k && m_.k_block == 0 &&
        m_.k * m_.n >= routes_.streamed_from &&
        span.rows >= least_aligned_lines * routes_.rows_multiple) {
      const dim bytes = m_.element_bytes();
      const dim groups =
          units_to_line(args_.src, m_.source_offset(k, asked_.window.n_begin) * bytes,
                        m_.plain_rows() > 1 ? m_.src_ld * bytes : 0, m_.k_group * bytes);
      if (groups != 0) span.rows = groups * m_.k_group;
    }
    if (is_large_ && span.rows > routes_.rows_multiple) span.rows &= -routes_.rows_multiple;
    return span;
  }

  // As many of one panel's columns as its routes take best together.
  dim tiled_columns(const row_span& rows, const column_span& span) const {
    if (aligns_ && span.columns >= least_aligned_lines * word_line_columns) {
      const dim groups = units_to_line(
          args_.dst, m_.packed_offset(rows.begin, span.panel, span.first) * m_.packed_bits / 8,
          m_.panel_ld(span.panel) * group_bytes, group_bytes);
      if (groups != 0) return groups;
      if (m_.panel_ld(span.panel) % word_line_columns == 0)
        return span.columns & -word_line_columns;
    }
    const dim multiple = routes_.has_staged ? word_line_columns : routes_.columns_multiple;
    return span.columns > multiple ? span.columns & -multiple : span.columns;
  }

  void cut_columns(const row_span& rows, dim n, dim end, bool zeros) {
    while (n < end && !overflows_) {
      const dim edge = zeros ? end : next_edge(source_order::n_by_k, &value_grid::n_extent, n, end);
      column_span span = columns_from(n, edge, m_.panel_width);
      if (is_large_ && !zeros && span.panels == 1) span.columns = tiled_columns(rows, span);
      n += span.panels * span.columns;
      if (m_.column_interleave == 1 || (!zeros && span.columns == routes_.width)) {
        fill(rows, span, zeros);
        if (m_.column_interleave == 1 || takes_whole_tiles(next_->taken)) {
          const bool wraps =
              next_->taken == route::streamed_unaligned && m_.order == source_order::n_by_k;
          wraps ? take_wrapped(rows, span) : take();
          continue;
        }
      }
      // No route puts these interleaved columns in order, so each run is a block.
      for (const dim last = span.first + span.columns; span.first < last;
           span.first += span.columns) {
        span.columns =
            std::min(m_.run_columns() - span.first % m_.run_columns(), last - span.first);
        fill(rows, span, zeros);
        take();
      }
    }
  }

  // In place of the block just filled. Each panel starts at its first whole cache line, so a row
  // ends in the next. That leaves the columns before that start, and the last rows.
  void take_wrapped(const row_span& rows, const column_span& span) {
    const buffer_walk& dst = next_->extent.walks[role::destination];
    const dim skipped = units_to_line(args_.dst, dst.offset, dst.line, group_bytes);
    const dim wrapped_rows = rows.rows - routes_.rows_multiple;
    for (dim panel = span.panel; panel < span.panel + span.panels; ++panel) {
      fill({rows.begin, wrapped_rows, false}, {panel, 1, skipped, span.columns}, false);
      const buffer_walk& src = next_->extent.walks[role::source];
      next_->taken = route::streamed_unaligned;
      next_->extent.wrap = {
          reinterpret_cast<dim>(args_.src) + src.offset + (span.columns - skipped) * src.line,
          key_.source().units(m_.k_group) - span.columns * src.line};
      take();
    }
    fill({rows.begin, m_.k_group, false}, {span.panel, span.panels, 0, skipped}, false);
    take();
    fill({rows.begin + wrapped_rows, routes_.rows_multiple, false}, span, false);
    take();
  }

  void take() {
    if (++next_ < &call_.queue[kernel_call::most_blocks]) return;
    overflows_ = reader_ == nullptr;
    flush();
  }

  void fill(const row_span& rows, const column_span& span, bool zeros) {
    block& part = next_->extent;
    part.bands = rows.bands;
    part.panels = span.panels;
    part.rows = rows.rows;
    part.columns = span.columns;

    const dim k = rows.begin;
    const dim ld = m_.panel_ld(span.panel);
    const dim panel_columns = span.panels > 1 ? m_.panel_width : 0;
    const dim band_rows = rows.bands > 1 ? rows.rows : 0;
    const buffer_walk packed{m_.packed_offset(k, span.panel, span.first),
                             (rows.within_group ? m_.column_interleave : ld) * m_.k_group,
                             span.panels > 1 ? m_.panel_stride_in(m_.block_of(k)) : 0,
                             band_rows * ld};
    const bool unpacks = key_.kind == transform_kind::unpack;
    set(unpacks ? role::source : role::destination, packed);
    if (zeros) {
      next_->taken = rows.within_group ? route::zeros_within_group : route::zeros;
      return;
    }
    const dim n = span.panel * m_.panel_width + span.first;
    set(unpacks ? role::destination : role::source,
        key_.kind == transform_kind::convert_packed ? packed
                                                    : plain_walk(k, n, panel_columns, band_rows));
    if (routes_.has_operands) fill_operands(k, n, panel_columns, band_rows);
    next_->taken = rows.within_group ? route::within_group : route_small_block(routes_, part);
    if (is_large_ && !rows.within_group) route_large_block(key_, routes_, m_, args_, next_);
  }

  // A gathered axis moves the indices and nothing else.
  buffer_walk plain_walk(dim k, dim n, dim panel_columns, dim band_rows) const {
    const bool by_k = m_.order == source_order::k_by_n;
    if (gathers(m_.order)) return {by_k ? n : k, m_.src_ld, by_k ? panel_columns : 0, band_rows};
    const dim line = m_.plain_rows() > 1 ? m_.src_ld : 0;
    return {m_.source_offset(k, n), line, by_k ? panel_columns : panel_columns * line,
            by_k ? band_rows * line : band_rows};
  }

  void fill_operands(dim k, dim n, dim panel_columns, dim band_rows) const {
    block& part = next_->extent;
    if (key_.has(role::sums)) {
      const bool after_panel = m_.sums_at == sums_place::after_each_panel && panel_columns != 0;
      part.walks[role::sums] = {m_.sum_offset_bytes(n), 0,
                                after_panel ? m_.panel_stride : panel_columns * sum_bytes, 0};
    }
    if (const std::optional<buffer_form>& indices = key_.forms[role::indices]) {
      const bool by_k = m_.order == source_order::k_by_n;
      const dim bytes = indices->units(indices->step);
      part.walks[role::indices] = {(by_k ? k : n) * bytes, 0, by_k ? 0 : panel_columns * bytes, 0};
      (by_k ? k : n) = 0;
      if (!by_k) panel_columns = 0;
    }
    const auto fill_values = [&](std::size_t buffer, const value_grid& grid) {
      const std::optional<buffer_form>& form = key_.forms.at(buffer);
      if (!form) return;
      const dim line = form->lines_are_columns ? grid.n_stride : grid.k_stride;
      part.walks[buffer] = {grid.offset(k, n), form->lines_move ? line : 0,
                            grid.n_extent == 1 ? grid.offset(0, panel_columns) : 0,
                            grid.offset(band_rows, 0)};
      if (!grid.is_in_records()) set(buffer, part.walks[buffer]);
    };
    fill_values(role::scales, asked_.grids.scales);
    fill_values(role::zero_points, asked_.grids.zero_points);
  }

  // From elements to address units.
  void set(std::size_t buffer, buffer_walk in) const {
    const dim each = routes_.units_of_eight[buffer];
    next_->extent.walks[buffer] = {in.offset * each >> 3, in.line * each >> 3, in.panel * each >> 3,
                                   in.band * each >> 3};
  }

  const kernel_key& key_;
  const routing& routes_;
  const call& asked_;
  const geometry& m_;
  const transform_args& args_;
  kernel_call& call_;
  queue_reader reader_;
  queued_block* next_;
  bool is_large_;
  bool aligns_;
  bool overflows_ = false;
};

}  // namespace

bool cut_window(const kernel_key& key, const routing& routes, const call& asked,
                const transform_args& args, kernel_call& call, queue_reader reader) {
  return window_cutter(key, routes, asked, args, call, reader).cut();
}

}  // namespace tilepack::packing
