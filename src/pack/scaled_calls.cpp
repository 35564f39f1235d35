#include "src/pack/scaled_calls.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "src/core/numbers.hpp"
#include "src/pack/execute.hpp"
#include "src/pack/quantize.hpp"
#include "src/pack/records.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

// Counted from the first value of panel 0's first record.
value_grid grid_of_records(const geometry& m, dim value_bytes) {
  return {.bits = 8 * value_bytes,
          .k_extent = m.scale_rows,
          .n_extent = 1,
          .k_stride = -m.record_bytes(),
          .n_stride = value_bytes,
          .panel_width = m.panel_width,
          .panel_gap = m.panel_stride_bytes() - m.panel_width * value_bytes};
}

// Each index takes a call of one row or column, to which the plain buffer is moved.
void unpack_indexed(const prepared_transform& prepared, const valid_desc& valid, call part,
                    transform_args args) {
  const geometry& m = part.matrix;
  const bool by_k = m.order == source_order::k_by_n;
  auto* plain = static_cast<std::byte*>(args.dst);
  const index_range read = indices_of(m, part.window);
  for (dim i = read.begin; i < read.end; ++i) {
    const dim index = index_at(valid, args.indices, i);
    const dim line = valid.looks_up() ? index : i;
    args.dst = plain + (valid.looks_up() ? i : index) * m.src_ld * m.element_bytes();
    for (region* each : {&part.window, &part.matrix.plain}) {
      (by_k ? each->k_begin : each->n_begin) = line;
      (by_k ? each->k_end : each->n_end) = line + 1;
    }
    run_general_kernel(prepared.general(), part, args);
  }
}

[[gnu::noinline]] void unpack(const prepared_transform& prepared, const valid_desc& valid,
                              call asked, transform_args args) {
  const geometry& m = asked.matrix;
  const auto* packed = static_cast<const std::byte*>(args.src);
  args.scales = packed + m.scale_offset_bytes(0, 0);
  asked.grids.scales = grid_of_records(m, m.scale_bytes);
  if (m.has_zero_points) {
    args.zero_points = packed + m.zero_point_offset_bytes(0, 0);
    asked.grids.zero_points = grid_of_records(m, 1);
  }
  // A buffer for a part of the matrix is read next, however large the matrix is.
  const bool is_part = args.plain_is_window || valid.gathers();
  if (is_part && args.stores == store_hint::by_size) args.stores = store_hint::cached;
  if (valid.gathers()) return unpack_indexed(prepared, valid, asked, args);
  run_general_kernel(prepared.general(), asked, args);
}

// A block at a time becomes a plain matrix on the stack, in the order that the source lies in.
[[gnu::noinline]] void pack_restored(const prepared_transform& prepared, const valid_desc& valid,
                                     const call& asked, const transform_args& args) {
  alignas(64) std::array<std::uint8_t, restored_bytes> plain;  // NOLINT(*-member-init)
  const region& window = asked.window;
  const restored_shape shape = shape_of_restored(valid);
  call part{asked.matrix, {}, {}};
  part.matrix.order = shape.order;
  part.matrix.src_ld = shape.order == source_order::k_by_n ? shape.columns : shape.rows;
  const auto pack_block = [&](dim k, dim n) {
    part.window =
        part.matrix.plain = {k, std::min(k + shape.rows, window.k_end), std::max(n, window.n_begin),
                             std::min(n + shape.columns, window.n_end)};
    part.matrix.plain.n_begin = n;
    restore_plain(valid, asked.matrix, args.src, part.window, part.matrix, plain.data());
    run_general_kernel(prepared.general(), part,
                       {.src = plain.data(), .dst = args.dst, .stores = store_hint::cached});
    copy_records(valid, asked, args, part.window);
  };
  const dim first = window.n_begin & -shape.columns;
  if (asked.matrix.order == source_order::k_by_n) {
    for (dim k = window.k_begin; k < window.k_end; k += shape.rows) {
      for (dim n = first; n < window.n_end; n += shape.columns) pack_block(k, n);
    }
  } else {
    for (dim n = first; n < window.n_end; n += shape.columns) {
      for (dim k = window.k_begin; k < window.k_end; k += shape.rows) pack_block(k, n);
    }
  }
}

}  // namespace

valid_desc elements_of(const valid_desc& valid) {
  valid_desc elements = valid;
  transform_desc& desc = elements.desc;
  const group_scales stored = desc.dst.scales.value_or(group_scales{});
  desc.dst.scales.reset();
  if (valid.unpacks()) {
    // Records have a row for each group, whatever the order of the plain matrix.
    const block_values records{stored.type, stored.k, 1, desc.src.order == source_order::n_by_k, 0};
    desc.kind = transform_kind::unpack;
    desc.gather = index_type::none;
    desc.scales = records;
    if (stored.zero_points) desc.zero_points.emplace(records).type = zero_point_type(desc.dst.type);
  } else if (valid.converts != conversion::quantize) {
    desc.scales = desc.zero_points = std::nullopt;
    if (desc.src.format != source_format::plain) desc.src.order = shape_of_restored(valid).order;
  }
  return elements;
}

void run_scaled(const prepared_transform& prepared, const valid_desc& valid, const call& asked,
                const transform_args& args) {
  const reference::ieee_arithmetic modes;
  if (valid.unpacks()) return unpack(prepared, valid, asked, args);
  pad_records(asked, args.dst);
  if (valid.finds_scales()) {
    return quantize_window(valid, prepared.quantizer().key, prepared.whole_matrix_kernel, asked,
                           args);
  }
  if (valid.desc.src.format != source_format::plain) {
    return pack_restored(prepared, valid, asked, args);
  }
  const bool divides = valid.converts == conversion::quantize;
  run_general_kernel(prepared.general(),
                     {asked.matrix, asked.window, divides ? asked.grids : operand_grids{}}, args);
  copy_records(valid, asked, args, asked.window);
}

}  // namespace tilepack::packing
