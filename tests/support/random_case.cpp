#include "tests/support/random_case.hpp"

#include <algorithm>

#include "tests/support/formula.hpp"
#include "tests/support/random_stages.hpp"

namespace tilepack::test {
namespace {

// The fewest elements that fill whole bytes.
dim byte_step(data_type type) { return element_bits(type) == 4 ? 2 : 1; }

// 4-bit elements that are not grouped share a byte with the next column.
dim column_step(const packed_layout& dst) { return k_group_of(dst) == 1 ? byte_step(dst.type) : 1; }

dim row_length(const transform_desc& desc) {
  return desc.src.order == source_order::k_by_n ? desc.n : desc.k;
}

// Both halves of an unpacked byte come from one run of a panel, and from one block.
void keep_bytes_together(transform_desc& desc) {
  packed_layout& dst = desc.dst;
  if (desc.src.order == source_order::n_by_k) {
    if (dst.k_block != automatic && dst.k_block % 2 != 0) dst.k_block *= 2;
  } else if (dst.panel_width != automatic) {
    dst.panel_width = round_up(dst.panel_width, 2 * dst.column_interleave);
  }
}

unsigned without_conflicts(unsigned features) {
  if ((features & with_unpack) != 0) features &= ~(with_packed_source | with_scaling);
  if ((features & with_packed_source) != 0) features &= ~unsigned{with_gather};
  return features;
}

}  // namespace

window_steps window_steps_of(const transform_desc& desc) {
  if (desc.kind == transform_kind::unpack) {
    const dim step = byte_step(desc.src.type);
    return desc.src.order == source_order::k_by_n ? window_steps{1, step} : window_steps{step, 1};
  }
  return {byte_step(desc.dst.type) / column_step(desc.dst), column_step(desc.dst)};
}

void case_source::choose_panels(transform_desc& desc, unsigned features) {
  packed_layout& dst = desc.dst;
  const dim g = k_group_of(dst);
  const dim step = column_step(dst);
  const bool interleaves = (features & with_interleave) != 0 && step == 1;
  if (!one_in(4) || interleaves || desc.n % step != 0) {
    dst.panel_width = one_in(2) ? round_up(between(1, 80), step) : one_of<dim>({8, 16, 32, 48, 64});
    if ((features & with_whole_lines) != 0) dst.panel_width = round_up(dst.panel_width, 16);
  }
  if (one_in(2)) dst.k_align = g * one_of<dim>({1, 2, 3, 16});
  dst.tail = one_of({column_tail::untouched, column_tail::zero_filled, column_tail::narrowed});
  if (desc.n % step != 0) dst.tail = column_tail::zero_filled;
  if (interleaves) {
    dst.column_interleave = one_of<dim>({2, 2, 3, 4, 8, 16, dst.panel_width});
    dst.panel_width = round_up(dst.panel_width, dst.column_interleave);
    if (dst.tail == column_tail::narrowed) dst.tail = column_tail::untouched;
  }
  if ((features & with_k_blocks) != 0) {
    const dim rows = one_in(2) ? between(1, desc.k + 1) : one_of<dim>({1, 16, 32, 64});
    dst.k_block = round_up(rows, or_default(dst.k_align, g));
    dst.last_block = one_of({block_tail::shortened, block_tail::full_stride});
  }
  if (desc.kind == transform_kind::unpack && byte_step(desc.src.type) == 2)
    keep_bytes_together(desc);
}

void case_source::choose_strides(transform_desc& desc) {
  packed_layout& dst = desc.dst;
  const dim width = packed_formula(desc).width;
  const bool may_share_rows = dst.tail != column_tail::narrowed && dst.k_block == automatic &&
                              desc.dst.sums_at != sums_place::after_each_panel;
  if (may_share_rows && one_in(8)) {
    const dim pitch = round_up(width + between(0, 3), column_step(dst));  // panels side by side
    dst.ld = pitch * (desc.n / width + 1);
    dst.panel_stride = pitch * k_group_of(dst);
    return;
  }
  const bool reads_groups = desc.kind == transform_kind::convert_packed && k_group_of(dst) > 1;
  const dim step = std::max(byte_step(dst.type), reads_groups ? byte_step(desc.src.type) : 1);
  const auto with_gap = [&](dim dense) {
    return round_up(dense + one_of<dim>({0, 1, 7, 64}), step);
  };
  if (one_in(3)) {
    const bool needs_width = dst.tail == column_tail::zero_filled || dst.column_interleave != 1;
    const dim least = needs_width ? width : std::min(width, desc.n);
    dst.ld = round_up(least + one_of<dim>({0, 1, 5, 16}), column_step(dst));
  }
  if (one_in(3)) dst.panel_stride = with_gap(packed_formula(desc).panel_stride);
  // No call can replace a block stride that only suits an empty matrix.
  if (dst.k_block != automatic && desc.k != 0 && desc.n != 0 && one_in(3)) {
    dst.k_block_stride = with_gap(packed_formula(desc).block_stride);
  }
}

transform_desc case_source::with_layout(transform_desc plain, unsigned features) {
  transform_desc desc = plain;
  if (desc.kind != transform_kind::convert_packed && one_in(2)) {
    const dim step = desc.kind == transform_kind::unpack ? byte_step(desc.src.type) : 1;
    desc.src.ld =
        round_up(row_length(desc) + between(0, 70), (features & with_whole_lines) != 0 ? 64 : step);
  }
  if (desc.kind == transform_kind::pack && one_in(12)) {
    // Lines that share a cache set have routes of their own.
    const dim aliased = 8 * 4096 / element_bits(desc.src.type) + between(-1, 1);
    if (aliased >= row_length(desc)) desc.src.ld = aliased;
  }
  choose_panels(desc, features);
  if ((features & with_whole_lines) == 0) choose_strides(desc);
  return desc;
}

matrix_window case_source::window_of(const transform_desc& desc, unsigned features) {
  window_steps step = window_steps_of(desc);
  if ((features & with_append) == 0) step.k = std::max(step.k, k_group_of(desc.dst));
  const auto choose = [&](dim& begin, dim& end, dim extent, dim unit) {
    if (!one_in(3)) begin = between(0, extent / unit) * unit;
    if (one_in(2)) return;
    const dim units = one_in(4) ? 1 : between(0, (extent - begin) / unit + 1);
    end = std::min(extent, begin + units * unit);
  };
  matrix_window window;
  choose(window.k_begin, window.k_end, desc.k, step.k);
  choose(window.n_begin, window.n_end, desc.n, step.n);
  return window;
}

pack_case case_source::case_of(const transform_desc& plain, unsigned features) {
  features = without_conflicts(features);
  pack_case call{with_layout(with_stages(*this, plain, features), features)};
  const transform_desc& desc = call.desc;
  const bool has_plain_source = desc.kind != transform_kind::convert_packed;
  if (one_in(2)) call.deferred = static_cast<unsigned>(between(1, defer_all));
  // Strides that only suit an empty matrix are refused beside an extent that comes later.
  if (call.deferred != 0 && (desc.k == 0 || desc.n == 0)) call.deferred = defer_all;
  if (!has_plain_source) call.deferred &= ~unsigned{defer_src_ld};

  if ((features & with_append) != 0 || one_in(3)) call.window = window_of(desc, features);
  if (desc.gather != index_type::none) {
    const dim rows = desc.src.order == source_order::k_by_n ? desc.k : desc.n;
    call.source_rows = (desc.kind == transform_kind::unpack ? rows : 0) + between(1, rows + 20);
  } else if ((features & with_append) != 0 && has_plain_source) {
    call.plain_is_window = one_in(2);
    // Some layouts cannot grow.
    if (call.plain_is_window && !call.is_accepted()) call.deferred &= ~unsigned{defer_k | defer_n};
  }
  // Only an aligned destination can stream.
  if (one_in(2)) {
    call.misalignment_bytes =
        static_cast<std::size_t>(one_in(2) ? between(1, 63) : 16 * between(1, 3));
  }
  if (features != 0) call.data_seed = static_cast<std::uint32_t>(between(0, 255));
  if (one_in(4)) call.stores = one_in(4) ? store_hint::cached : store_hint::streaming;
  return call;
}

pack_case case_source::any_case(dim largest_extent, unsigned features) {
  features = without_conflicts(features);
  const auto [from, to] = types_for(*this, features);
  const source_order order = one_of({source_order::k_by_n, source_order::n_by_k});
  const auto extent = [&] {
    if ((features & with_whole_lines) != 0) {
      const dim large = between(largest_extent / 2, largest_extent);
      return one_in(4) ? large : round_up(large, 64);
    }
    const dim any = between(0, one_in(4) ? std::min<dim>(largest_extent, 20) : largest_extent);
    return one_in(4) ? any / 16 * 16 : any;
  };
  const dim k = extent();
  const dim n = extent();
  return case_of({k, n, {from, order}, {to}}, features);
}

unsigned case_source::any_features() {
  unsigned features = 0;
  for (unsigned one = 1; one < with_whole_lines; one *= 2) features |= one_in(4) ? one : 0;
  return features;
}

}  // namespace tilepack::test
