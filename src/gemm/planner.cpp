// Chooses a product's kernels, by what its descriptor says of the shape.
#include <algorithm>
#include <limits>
#include <numeric>

#include "src/core/steps.hpp"
#include "src/gemm/kernel_table.hpp"
#include "src/gemm/plan.hpp"
#include "src/gemm/quantized_a.hpp"

namespace tilepack::multiplying {
namespace {

using form = a_copy_plan::form;
using sum_form = a_copy_plan::sum_form;

constexpr dim any_rows = std::numeric_limits<dim>::max();

// Tiles take as long for one row as for 16, and 140 ns to configure.
constexpr dim most_rows_without_amx = 4;
constexpr dim most_products_without_amx = 8192;

// A tile has pointers for this many strips of B.
constexpr dim most_strips = 4;
constexpr dim widest_fixed_panel = 64;
constexpr dim most_short_column_bytes = 1024;

// A longer group of scales is the same to a kernel, whose constants have 32 bits.
constexpr dim beyond_any_pass_rows = dim{1} << 30;

// The product of fixed extents, or more than any limit here.
dim fixed_volume(std::initializer_list<dim> extents) {
  constexpr dim large = dim{1} << 30;
  dim volume = 1;
  for (const dim extent : extents) {
    volume = std::min(large, volume * (extent == at_run_time ? large : std::min(extent, large)));
  }
  return volume;
}

class planner {
 public:
  planner(const valid_product& valid, const cpu::description& cpu, const kernel_row& best)
      : valid_(valid),
        cpu_(cpu),
        best_(best),
        vector_(*best_kernel(valid, cpu.features.without(cpu::amx_core))) {}

  product_plan run() {
    valid_.b_is_plain ? add_routes_in_place() : add_routes_for_few_rows();
    const bool is_tiny =
        fixed_volume({valid_.m, valid_.b.desc.n, valid_.b.desc.k}) <= most_products_without_amx;
    const bool has_few_rows = fixed_volume({valid_.m}) <= most_rows_without_amx;
    add(blocked_route(is_tiny || has_few_rows ? vector_ : best_));
    plan_.level = best_.level;
    plan_.whole = whole_kernel();
    plan_blocks(valid_, cpu_, plan_);
    return plan_;
  }

 private:
  // A fixed M needs one route: a range of fewer rows can take it too.
  void add(const route& way) {
    const bool is_covered =
        !plan_.routes.empty() &&
        (valid_.m != at_run_time || way.most_rows <= plan_.routes.back().most_rows);
    if (!is_covered && valid_.m <= way.most_rows) plan_.routes.push_back(way);
  }

  dim b_bytes() const {
    return fixed_volume({valid_.b.desc.k, valid_.b.desc.n}) * row_of(valid_.b_type()).bits / 8;
  }
  bool b_stays_in_cache() const { return b_bytes() <= cpu_.level2_bytes / 4; }

  bool b_comes_from_memory() const { return b_bytes() > cpu_.usable_last_level_bytes() / 4; }

  route with_prefetch(route way, prefetching kind) const {
    if (!b_stays_in_cache()) way.kernel.prefetch = kind;
    return way;
  }

  // With one tile of rows B is read once, at the speed of memory. Fewer rows leave registers for
  // more columns, and several streams are faster than one.
  void add_streaming_routes(const kernel_row& row, b_order order) {
    const dim most_rows = best_.method == dot_method::tiles ? most_rows_without_amx : row.mr;
    const auto tile = [&](int rows, int vectors) {
      route way = route_of(row, order, rows, vectors);
      way.most_rows = rows;
      way.kernel.is_one_tile_high = true;
      return with_prefetch(way, prefetching_for(way.kernel));
    };
    const bool has_masks = row.level >= isa::avx512;
    // Decoding to floats is slower than memory, and faster with registers to spare.
    const bool is_widest = order == b_order::groups && (!valid_.b_scales() || valid_.quantizes_a);
    if (order == b_order::rows && has_masks && b_comes_from_memory())
      add(with_prefetch(tile(1, 4), prefetching::streams));
    add(tile(1, has_masks && is_widest ? 16 : 8));
    if (!has_masks) add(tile(tile(1, 1).kernel.needs_temporary() ? 2 : 3, 2 * row.vectors));
    add(tile(static_cast<int>(most_rows), row.vectors));
  }

  // A short panel ends before prefetching within it pays, so a narrow tile walks the next ones.
  prefetching prefetching_for(const kernel_plan& kernel) const {
    const bool is_short =
        fixed_volume({valid_.b.desc.k}) * row_of(kernel.b_type).bits / 8 <= most_short_column_bytes;
    const bool walks =
        kernel.fixed.ldb_bytes == at_run_time || (is_short && kernel.nr() <= widest_fixed_panel);
    return walks ? prefetching::walk : prefetching::streams;
  }

  void add_routes_for_few_rows() { add_streaming_routes(vector_, b_order::groups); }

  // Packing a plain B takes about as long as a few rows' products with it.
  void add_routes_in_place() {
    if (valid_.sums_b_itself()) return;
    const cpu::feature_set plain_dots =
        cpu_.features.without({cpu::amx_core, cpu::feature::avx512_bf16, cpu::feature::avx512_vnni,
                               cpu::feature::avx_vnni});
    const kernel_row& row = *best_kernel(valid_, plain_dots);
    const bool is_f32 = valid_.b_type() == data_type::f32;
    if (valid_.b.desc.src.order == source_order::k_by_n) {
      add_streaming_routes(row, b_order::rows);
      if (!is_f32) return;
      route way = route_of(row, b_order::rows, row.mr, row.vectors);
      way.most_rows = b_stays_in_cache() ? 128 : 2 * row.mr;
      return add(with_prefetch(way, prefetching::walk));
    }
    // Each element of C costs a sum across a vector, which a short K does not repay.
    if (fixed_volume({valid_.b.desc.k}) < 16 * fixed_volume({valid_.m}) && valid_.m > 1) return;
    route way = route_of(row, b_order::columns, row.mr, 1);
    if (row.level < isa::avx512) way.kernel.mr = way.kernel.needs_temporary() ? 2 : 3;
    way.most_rows = is_f32 ? 48 : most_rows_without_amx;
    add(with_prefetch(way, prefetching::walk));
  }

  route blocked_route(const kernel_row& row) const {
    // A zmm store takes two cycles, so segments are faster with their totals in registers.
    const int vectors = valid_.quantizes_a ? 2 : row.vectors;
    route way =
        with_prefetch(route_of(row, b_order::groups, row.mr, vectors, true), prefetching::walk);
    if (valid_.b.desc.src.order == source_order::k_by_n && b_comes_from_memory())
      way.packed_columns *= 2;
    way.packs_b = valid_.b_is_plain;
    return way;
  }

  // With `widens_a`, what the dot product needs of A is done once by a copy, and not by each tile.
  route route_of(const kernel_row& row, b_order order, int mr, int vectors,
                 bool widens_a = false) const {
    constexpr dim open = at_run_time;
    route way{any_rows,
              {row.level,
               row.method,
               order,
               valid_.a_type,
               false,
               valid_.b_type(),
               mr,
               vectors,
               false,
               0,
               4,
               prefetching::none,
               true,
               true,
               {open, open, open, open, open, open, 0, open},
               segments_of(row),
               valid_.steps}};
    kernel_plan& kernel = way.kernel;
    place_b(kernel);
    plan_a_copy(way, widens_a);
    // Enough steps to spread the loop's own instructions.
    if (kernel.method == dot_method::fma && kernel.has_scales()) kernel.unroll = 1;
    if (kernel.method == dot_method::tiles) kernel.unroll = kernel.has_scales() ? 1 : 4;
    if (kernel.order == b_order::columns) kernel.unroll = 2;
    return way;
  }

  segment_plan segments_of(const kernel_row& row) const {
    const std::optional<group_scales>& scales = valid_.b_scales();
    if (!scales) return {};
    return {row.method == dot_method::byte_pairs ? scale_rows_multiple : a_group_rows(*scales),
            scales->k == automatic ? 0 : std::min(scales->k, beyond_any_pass_rows), scales->type,
            scales->zero_points, valid_.quantizes_a};
  }

  // The usual panels get kernels of their own, whose loads need no pointer moved.
  void place_b(kernel_plan& kernel) const {
    const packed_layout& layout = valid_.b.desc.dst;
    const bool is_repacked = valid_.b_is_plain && kernel.order == b_order::groups;
    const dim width = is_repacked ? kernel.nr() : layout.panel_width;
    kernel.pointer_columns = std::max(kernel.nr(), word_line_columns);
    if (width <= 0 || width % word_line_columns != 0) return;
    kernel.pointer_columns = std::gcd(width, kernel.pointer_columns);
    kernel.vectors = std::min(
        kernel.vectors, static_cast<int>(most_strips * kernel.pointer_columns / kernel.lanes()));
    kernel.fixed.panel_width = width <= widest_fixed_panel ? width : at_run_time;
    const bool is_dense =
        (layout.ld == automatic || layout.ld == width) && layout.tail != column_tail::narrowed;
    if (is_dense && width <= widest_fixed_panel) kernel.fixed.ldb_bytes = width * group_bytes;
  }

  void plan_a_copy(route& way, bool widens) const {
    kernel_plan& kernel = way.kernel;
    a_copy_plan copy{valid_.a_type};
    if (kernel.method == dot_method::tiles) copy.chunk = kernel.step_rows();
    if (kernel.segments.has_a_records()) {
      copy.chunk = a_group_rows(valid_.b_scales().value_or(group_scales{}));
      copy.segment_rows = kernel.segments.rows;
      copy.sums = sum_form::f32;
    }
    if (valid_.quantizes_a) {
      plan_quantizing(kernel, copy);
    } else if (kernel.flips_b() || valid_.steps.b_zero_points != granularity::none) {
      copy.sums = sum_form::of_rows;
    }
    way.always_copies_a = copy.quantizes || copy.sums != sum_form::none;
    if ((widens || way.always_copies_a) && kernel.order == b_order::groups) {
      kernel.a_in_words = kernel.method == dot_method::word_pairs;
      if (kernel.a_in_words) copy.to = form::words;
      if (kernel.method == dot_method::fma && kernel.a_type != data_type::f32) {
        copy.to = form::f32;
        kernel.a_type = data_type::f32;
      }
      way.always_copies_a |= copy.to != form::as_given;
    }
    // Else a copy is for padding, alignment or the caches, where a call finds the need.
    if (way.always_copies_a || widens || kernel.pads_a()) way.a_copy = copy;
  }

  static void plan_quantizing(kernel_plan& kernel, a_copy_plan& copy) {
    kernel.a_type = data_type::s8;
    copy.quantizes = true;
    copy.halves_scales = kernel.b_type == data_type::f4_e2m1;
    if (row_of(kernel.b_type).bits == 4) copy.to = form::even_first;
    const bool has_zero_points = kernel.segments.zero_points;
    copy.sum_factor = has_zero_points ? 1 : kernel.b_offset();
    copy.sums = has_zero_points || kernel.method == dot_method::byte_pairs ? sum_form::s16_pair
                                                                           : sum_form::s32;
    if (copy.sum_factor == 0) copy.sums = sum_form::none;
  }

  // Its operands stay in the caches without blocking, and it reads them in place.
  std::optional<kernel_plan> whole_kernel() const {
    if (!valid_.is_fixed() || valid_.b_scales() || !b_stays_in_cache()) return std::nullopt;
    const route& usual = plan_.routes.back();
    if (usual.packs_b || usual.kernel.method == dot_method::tiles) return std::nullopt;
    const product shape = measure(valid_, {});
    const geometry& b = shape.b;
    const auto most_bytes = static_cast<std::size_t>(cpu_.level2_bytes / 2);
    if (shape.m == 0 || b.empty() ||
        std::max({shape.sizes.a_bytes, shape.sizes.b_bytes, shape.sizes.c_bytes}) > most_bytes)
      return std::nullopt;
    if (b.panel_ld(b.panels() - 1) != b.panel_ld(0) || b.data_offset != 0) return std::nullopt;

    route way = usual;
    // Widening A in every tile costs less than a copy does, as long as there are few across.
    if (usual.kernel.a_in_words || usual.kernel.a_type != valid_.a_type) {
      if (b.n > 4 * usual.kernel.nr()) return std::nullopt;
      way = route_of(vector_, usual.kernel.order, usual.kernel.mr, usual.kernel.vectors);
    }
    kernel_plan kernel = way.kernel;
    if (way.always_copies_a || (kernel.pads_a() && b.k % kernel.k_group() != 0))
      return std::nullopt;
    kernel.takes_partials = false;
    kernel.fixed = block_of(valid_, shape);
    kernel.may_chain = b.k >= 8 * b.k_group && shape.m * steps_over(b.n, kernel.lanes()) <= 4;
    if (!kernel.has_masks() && (kernel.method == dot_method::byte_quads || kernel.k_group() == 1) &&
        kernel.order != b_order::columns)
      kernel.unroll = 16;
    return kernel;
  }

  const valid_product& valid_;
  const cpu::description& cpu_;
  const kernel_row& best_;
  const kernel_row& vector_;  // the best without AMX
  product_plan plan_;
};

}  // namespace

product_plan plan_product(const valid_product& valid, const cpu::description& cpu) {
  const kernel_row* best = best_kernel(valid, cpu.features);
  return best != nullptr ? planner(valid, cpu, *best).run() : product_plan{};
}

block block_of(const valid_product& valid, const product& shape) {
  const geometry& b = shape.b;
  const bool has_panels = !valid.b_is_plain && b.panels() > 1;
  return {shape.m,
          b.n,
          b.k,
          shape.lda * element_bytes(valid.a_type),
          valid.b_is_plain ? b.src_ld * element_bytes(valid.b_type()) : b.panel_ld(0) * group_bytes,
          shape.ldc * element_bytes(valid.steps.c_type),
          has_panels ? b.panel_width : 0,
          has_panels ? b.panel_stride_bytes() : 0};
}

}  // namespace tilepack::multiplying
