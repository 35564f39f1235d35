// Cuts a window into blocks. Tails, padding, K blocks, interleaving and the edges of scales all end
// here: kernels only see blocks. It runs on every call that brings a shape, so it is inline.
#pragma once

#include <algorithm>

#include "src/pack/call.hpp"
#include "src/pack/plan/block.hpp"

namespace tilepack::packing {

// A `Sink` has `queued_block& next()`, the place of the next block, and `bool take()`, which is
// called once that is filled and may stop the cutting. Its blocks hold each written byte once, and
// take the routes `direct`, `within_group` and those for zeros. `Basic` promises `valid.is_basic`.
template <bool Basic, class Sink>
class window_cutter {
 public:
  // Where it can, it cuts a multiple of `rows_multiple`, a power of two, from the rest.
  window_cutter(const valid_desc& valid, const kernel_key& key, const call& asked,
                dim rows_multiple, Sink& sink)
      : valid_(valid),
        key_(key),
        asked_(asked),
        m_(asked.matrix),
        rows_multiple_(std::max(rows_multiple, asked.matrix.k_group)),
        sink_(sink) {}

  // The window is not empty. Returns false if the sink stopped it.
  [[gnu::always_inline]] bool cut() {
    region window = asked_.window;
    const dim last_group = window.k_end & -m_.k_group;
    const bool completes =
        key_.completes_groups && window.k_end == m_.k && last_group >= last_row_edge();
    if (!cut_rows<false>(window, completes)) return false;
    if (!Basic && valid_.unpacks()) return true;

    const region written = with_padding(m_, window);
    // The last element of an odd extent came with the zero that shares its byte.
    const bool has_nibbles = !Basic && m_.packed_bits == 4;
    if (has_nibbles && m_.k_group == 1) window.n_end += window.n_end % 2;
    if (has_nibbles && m_.k_group > 1) window.k_end += window.k_end % 2;
    if (completes) window.k_end = (window.k_end + (m_.k_group - 1)) & -m_.k_group;
    if (window.k_end >= written.k_end && window.n_end >= written.n_end) return true;
    return cut_rows<true>({window.k_end, written.k_end, window.n_begin, window.n_end}, false) &&
           cut_rows<true>({window.k_begin, written.k_end, window.n_end, written.n_end}, false);
  }

 private:
  struct row_span {
    dim begin;
    dim rows;
    dim bands;
    bool within_group;
  };

  // The first one after `position`, or `limit` if that comes sooner or the period is 1 or less.
  static dim next_multiple(dim position, dim period, dim limit) {
    if (period <= 1) return limit;
    const dim past = position - divide(position, period) * period;
    return position + std::min(period - past, limit - position);
  }

  bool gathers(source_order along) const { return !Basic && valid_.gathers() && m_.order == along; }
  bool has_row_edges() const { return !Basic && !gathers(source_order::k_by_n); }

  // Where scales or zero points next change, except where each row or column has its own.
  dim next_row_edge(dim k, dim limit) const {
    if (!has_row_edges()) return limit;
    return next_multiple(k, asked_.grids.scales.k_extent,
                         next_multiple(k, asked_.grids.zero_points.k_extent, limit));
  }
  dim next_column_edge(dim n, dim limit) const {
    if (Basic || gathers(source_order::n_by_k)) return limit;
    return next_multiple(n, asked_.grids.scales.n_extent,
                         next_multiple(n, asked_.grids.zero_points.n_extent, limit));
  }
  dim last_row_edge() const {
    const dim last = asked_.window.k_end - 1;
    dim edge = asked_.window.k_begin;
    if (!has_row_edges()) return edge;
    for (const dim period : {asked_.grids.scales.k_extent, asked_.grids.zero_points.k_extent}) {
      if (period > 1) edge = std::max(edge, divide(last, period) * period);
    }
    return edge;
  }

  // The rows from `k` on that one block can hold. `Zeros` says that they are padding, and
  // `completes` that tiles pad the group in which K ends.
  template <bool Zeros>
  [[gnu::always_inline]] row_span next_rows(dim k, dim end, bool completes) const {
    if (!Basic && m_.k_block != 0) end = k + std::min(m_.k_block - k % m_.k_block, end - k);
    const dim band_rows = Basic || Zeros ? 0 : key_.band_rows;
    if (band_rows != 0 && k % band_rows == 0 && end - k >= band_rows) {
      return {k, band_rows, (end - k) / band_rows, false};
    }
    const dim rows = (Zeros ? end : next_row_edge(k, end)) - k;
    const dim in_group = k & (m_.k_group - 1);
    if (in_group != 0) return {k, std::min(rows, m_.k_group - in_group), 1, true};
    const dim multiple = Zeros ? m_.k_group : rows_multiple_;
    if (multiple > m_.k_group && rows > multiple) return {k, rows & -multiple, 1, false};
    if (completes && k + rows == m_.k) return {k, rows, 1, false};
    return {k, rows < m_.k_group ? rows : rows & -m_.k_group, 1, rows < m_.k_group};
  }

  template <bool Zeros>
  [[gnu::always_inline]] bool cut_rows(const region& part, bool completes) {
    for (dim k = part.k_begin; k < part.k_end && part.n_begin < part.n_end;) {
      const row_span rows = next_rows<Zeros>(k, part.k_end, completes);
      if (!cut_columns<Zeros>(rows, part.n_begin, part.n_end)) return false;
      k += rows.bands * rows.rows;
    }
    return true;
  }

  template <bool Zeros>
  [[gnu::always_inline]] bool cut_columns(const row_span& rows, dim n, dim end) {
    const dim width = m_.panel_width;
    while (n < end) {
      const dim left = (Zeros ? end : next_column_edge(n, end)) - n;
      const dim panel = n == 0 ? 0 : divide(n, width);
      const dim first = n - panel * width;
      const dim columns = std::min(width - first, left);
      const dim panels = columns == width ? divide(left, width) : 1;
      for (dim column = first, run = columns; column < first + columns; column += run) {
        if (!Basic && m_.column_interleave > 1) {
          run = std::min(m_.run_columns() - column % m_.run_columns(), first + columns - column);
        }
        fill<Zeros>(sink_.next(), rows, panel, panels, column, run);
        if (!sink_.take()) return false;
      }
      n += panels * columns;
    }
    return true;
  }

  template <bool Zeros>
  [[gnu::always_inline]] void fill(queued_block& queued, const row_span& rows, dim panel,
                                   dim panels, dim column, dim columns) const {
    constexpr route whole = Zeros ? route::zeros : route::direct;
    constexpr route partial = Zeros ? route::zeros_within_group : route::within_group;
    queued.taken = rows.within_group ? partial : whole;
    block& part = queued.extent;
    part.panels = panels;
    part.rows = rows.rows;
    part.columns = columns;
    if constexpr (!Basic) part.bands = rows.bands;

    const dim k = rows.begin;
    const dim band_rows = rows.bands > 1 ? rows.rows : 0;
    const dim ld = m_.panel_ld(panel);
    const buffer_walk packed{m_.packed_offset(k, panel, column),
                             (rows.within_group ? m_.column_interleave : ld) * m_.k_group,
                             panels > 1 ? m_.panel_stride_in(m_.block_of(k)) : 0, band_rows * ld};
    if constexpr (Zeros) return set(part, role::destination, packed);

    const dim n = panel * m_.panel_width + column;
    const dim panel_columns = panels > 1 ? m_.panel_width : 0;
    const buffer_walk plain = plain_walk(k, n, panel_columns, band_rows);
    const transform_kind kind = Basic ? transform_kind::pack : key_.kind;
    set(part, role::source, kind == transform_kind::pack ? plain : packed);
    set(part, role::destination, kind == transform_kind::unpack ? plain : packed);
    if constexpr (!Basic) fill_operands(part, k, n, panel_columns, band_rows);
  }

  // A gathered axis moves the indices and nothing else.
  [[gnu::always_inline]] buffer_walk plain_walk(dim k, dim n, dim panel_columns,
                                                dim band_rows) const {
    const bool by_k = m_.order == source_order::k_by_n;
    if (gathers(m_.order)) return {by_k ? n : k, m_.src_ld, by_k ? panel_columns : 0, band_rows};
    const dim line = m_.plain_rows() > 1 ? m_.src_ld : 0;
    return {m_.source_offset(k, n), line, by_k ? panel_columns : panel_columns * line,
            by_k ? band_rows * line : band_rows};
  }

  void fill_operands(block& part, dim k, dim n, dim panel_columns, dim band_rows) const {
    if (key_.has(role::sums)) {
      const bool after_panel = m_.sums_at == sums_place::after_each_panel && panel_columns != 0;
      part.walks[role::sums] = {m_.sum_offset_bytes(n), 0,
                                after_panel ? m_.panel_stride : panel_columns * sum_bytes, 0};
    }
    if (valid_.gathers()) {
      const bool by_k = m_.order == source_order::k_by_n;
      const dim bytes = valid_.index_bytes();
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
      if (!grid.is_in_records()) set(part, buffer, part.walks[buffer]);
    };
    fill_values(role::scales, asked_.grids.scales);
    fill_values(role::zero_points, asked_.grids.zero_points);
  }

  // From elements to address units. Only a 4-bit destination has two elements in one.
  [[gnu::always_inline]] void set(block& part, std::size_t buffer, const buffer_walk& in) const {
    buffer_walk& out = part.walks[buffer];
    if constexpr (Basic) {
      const dim bytes = (buffer == role::source ? m_.plain_bits : m_.packed_bits) >> 3;
      out.offset = in.offset * bytes;
      out.line = in.line * bytes;
      out.panel = in.panel * bytes;
    } else {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only the key's buffers are set
      const dim bits = key_.forms[buffer]->bits();
      const dim each = address_units(bits);
      const int halved = bits == 4 && buffer == role::destination ? 1 : 0;
      out = {in.offset * each >> halved, in.line * each >> halved, in.panel * each >> halved,
             in.band * each >> halved};
    }
  }

  const valid_desc& valid_;
  const kernel_key& key_;
  const call& asked_;
  const geometry& m_;
  dim rows_multiple_;
  Sink& sink_;
};

// Calls `visit(queued_block)` for the blocks of a window that is not empty, while it returns true.
template <class Visit>
bool for_each_block(const valid_desc& valid, const kernel_key& key, const call& asked,
                    dim rows_multiple, Visit visit) {
  struct visiting_sink {
    Visit& visit;
    queued_block queued{};

    queued_block& next() { return queued = {}; }
    bool take() { return visit(queued); }
  } sink{visit};
  return window_cutter<false, visiting_sink>(valid, key, asked, rows_multiple, sink).cut();
}

}  // namespace tilepack::packing
