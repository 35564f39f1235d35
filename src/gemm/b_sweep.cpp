#include "src/gemm/b_sweep.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "src/core/steps.hpp"

namespace tilepack::multiplying {
namespace {

// A walk drifts from its pace, so it starts anew after about this much of B.
constexpr dim walk_bytes = 128 << 10;

// How far the walk leads a tile whose vectors run along K.
constexpr dim inner_ahead_bytes = 8 << 10;

// A plain B is packed at least this much at a time, to spread the cost of each call.
constexpr dim least_packed_bytes = 16 << 10;

// The hardware follows several runs this long at once. A walk is one stream, which only gains if a
// tile has enough work to do meanwhile.
constexpr dim long_run_bytes = 8 << 10;
constexpr dim most_rows_of_little_work = 4;

}  // namespace

void b_sweep::run(dim n_begin, dim n_end) {
  args.first_column = n_begin;
  args.shape.n = n_end - n_begin;
  call_kernel(kernel, &args);
}

// Spreads the runs over the kernel's call on this many columns.
void b_sweep::plan_walk(origin first, dim runs, dim run_bytes, dim stride_bytes, dim columns) {
  const kernel_plan& plan = way.kernel;
  const bool is_inner = plan.order == b_order::columns;
  if (!plan.has_masks() && run_bytes >= long_run_bytes &&
      args.shape.m <= most_rows_of_little_work &&
      (plan.order != b_order::groups || reads_in_order())) {
    args.prefetch = {origin_of(&args), 0, run_bytes, 0};
    return;
  }
  const dim tiles =
      steps_over(args.shape.m, plan.mr) * steps_over(columns, is_inner ? inner_columns : plan.nr());
  const dim iterations =
      (args.terms_end - args.terms) * tiles *
      (args.shape.k / (dim{plan.unroll} * (is_inner ? plan.lanes() : plan.step_rows())));
  if (run_bytes == stride_bytes) stride_bytes = run_bytes *= std::exchange(runs, 1);
  // A run ends with an iteration, so it is given a whole number of them.
  const dim per_run = std::max<dim>(iterations / std::max<dim>(runs, 1), 1) * plan.prefetch_pairs();
  args.prefetch = {first, std::min(steps_over(run_bytes, per_run), 2 * cache_line_bytes), run_bytes,
                   stride_bytes - run_bytes};
}

// The next pass's part of the same columns, which start at `first_bytes` of the pass's first row.
void b_sweep::walk_next_rows(dim first_bytes, dim columns) {
  const dim rows = steps_over(args.shape.k, way.kernel.k_group());
  plan_walk(
      origin_of(args.terms->b, -(args.b_offset_bytes + first_bytes + rows * args.shape.ldb_bytes)),
      rows, columns * way.kernel.k_group() * b.packed_bits / 8, args.shape.ldb_bytes, columns);
}

// What lies after the columns of one call, from the place of the first in its panel.
void b_sweep::walk_next_columns(dim in_panel, dim columns) {
  const dim groups = steps_over(args.shape.k, b.k_group);
  const origin first = origin_of(args.terms->b, -args.b_offset_bytes);
  if (is_wide(args.shape.ldb_bytes)) {
    return plan_walk(first + static_cast<origin>((in_panel + columns) * group_bytes), groups,
                     columns * group_bytes, args.shape.ldb_bytes, columns);
  }
  const dim stride_bytes = b.panel_stride_bytes();
  const bool takes_records = way.kernel.has_scales() && args.shape.k == b.k;
  plan_walk(first + static_cast<origin>(steps_over(way.kernel.nr(), b.panel_width) * stride_bytes),
            steps_over(columns, b.panel_width),
            takes_records ? stride_bytes : groups * args.shape.ldb_bytes, stride_bytes, columns);
}

dim b_sweep::most_packed_columns() const {
  if (reads_in_order()) return b.panel_width;
  const dim column_bytes = steps_over(args.shape.k, b.k_group) * group_bytes;
  if (way.kernel.prefetch != prefetching::walk || column_bytes == 0) return b.n;
  const dim nr = way.kernel.nr();
  return round_up(std::max<dim>(walk_bytes / column_bytes, 1),
                  is_wide(b.ld * group_bytes) ? nr : std::lcm(nr, b.panel_width));
}

void b_sweep::over_packed(dim n_begin, dim n_end) {
  const kernel_plan& plan = way.kernel;
  const dim most_columns = most_packed_columns();
  const dim narrowed = b.tail == column_tail::narrowed ? b.n - b.tail_columns : b.n;
  args.shape.panel_width = b.panel_width;
  args.shape.panel_stride_bytes = b.panel_stride_bytes();
  for (dim n = n_begin, end = 0; n < n_end; n = end) {
    const dim panel = divide(n, b.panel_width);
    const dim in_panel = n - panel * b.panel_width;
    // A tile's pointers each stay within one panel, once a first call has reached such a place.
    const dim head = b.panels() > 1 ? -in_panel & (plan.pointer_columns - 1) : 0;
    end = std::min({n + (head != 0 ? head : most_columns), n_end, n < narrowed ? narrowed : n_end});
    args.first_panel_column = in_panel;
    args.shape.ldb_bytes = b.panel_ld(panel) * group_bytes;
    args.b_offset_bytes = (b.data_offset + k_begin * b.panel_ld(panel)) * b.packed_bits / 8 +
                          panel * args.shape.panel_stride_bytes;
    if (plan.has_scales() && !b.empty())
      args.scales_offset_bytes = b.record_offset_bytes(k_begin / b.scale_rows, panel);
    if (plan.prefetch == prefetching::walk) {
      reads_in_order() ? walk_next_rows(in_panel * group_bytes, end - n)
                       : walk_next_columns(in_panel, end - n);
    }
    run(n, end);
  }
}

void b_sweep::over_plain(dim n_begin, dim n_end) {
  const dim size = b.element_bytes();
  const bool walks = way.kernel.prefetch == prefetching::walk;
  const bool is_inner = way.kernel.order == b_order::columns;
  const dim column_bytes = std::max<dim>(args.shape.k * size, 1);
  const dim most_columns = walks && is_inner
                               ? round_up(steps_over(walk_bytes, column_bytes), inner_columns)
                               : n_end - n_begin;
  args.b_offset_bytes = b.source_offset(k_begin, 0) * size;
  for (dim n = n_begin, columns = 0; n < n_end; n += columns) {
    columns = std::min(most_columns, n_end - n);
    args.first_panel_column = n;
    if (walks && is_inner) {
      const dim ahead = round_up(steps_over(inner_ahead_bytes, column_bytes), inner_columns);
      plan_walk(origin_of(args.terms->b, -b.source_offset(k_begin, n + ahead) * size), columns,
                column_bytes, args.shape.ldb_bytes, columns);
    } else if (walks) {
      walk_next_rows(n * size, columns);
    }
    run(n, n + columns);
  }
}

void b_sweep::packing(const transform& packer, dim n_begin, dim n_end, std::byte* slot,
                      dim slot_bytes) {
  const dim nr = way.kernel.nr();
  const dim k = args.shape.k;
  const dim size = b.element_bytes();
  const bool is_row_major = b.order == source_order::k_by_n;
  const dim wanted = std::max(least_packed_bytes / std::max<dim>(k * size, 1),
                              is_row_major ? way.packed_columns : nr);
  const dim most_columns =
      std::min(round_up(wanted, nr), slot_bytes / packed_slot_bytes(way, nr) * nr);
  auto* sums = packer.desc().column_sums
                   ? reinterpret_cast<std::int32_t*>(slot + most_columns * way.kc * size)
                   : nullptr;

  const auto* plain = static_cast<const std::byte*>(args.terms->b);
  const gemm_term term{args.terms->a, slot};
  args.terms = &term;
  args.terms_end = &term + 1;
  args.first_panel_column = args.b_offset_bytes = 0;
  args.shape.panel_stride_bytes = round_up(k, b.k_group) * nr * size;
  for (dim n = n_begin, columns = 0; n < n_end; n += columns) {
    columns = std::min(most_columns, n_end - n);
    if (k != 0) {
      // A single row has no stride of its own.
      const dim ld = std::max(b.src_ld, is_row_major ? columns : k);
      packer.execute({.src = plain + b.source_offset(k_begin, n) * size,
                      .dst = slot,
                      .shape = {k, columns, ld},
                      .column_sums = sums,
                      .stores = store_hint::cached});
      for (dim i = 0; sums != nullptr && i < columns; ++i) {
        reinterpret_cast<std::uint32_t*>(args.column_sums)[n + i] +=
            static_cast<std::uint32_t>(sums[i]);
      }
    }
    // What is packed next arrives while these columns multiply.
    plan_walk(origin_of(plain, -b.source_offset(k_begin, n + columns) * size),
              is_row_major ? k : columns, (is_row_major ? columns : k) * size, b.src_ld * size,
              columns);
    run(n, n + columns);
  }
}

}  // namespace tilepack::multiplying
