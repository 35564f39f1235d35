#include "tests/support/footprint.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "tests/support/elements.hpp"
#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

// Every byte that holds a part of these elements.
void mark(byte_set& bytes, dim bits, dim first, dim count) {
  const dim end = ((first + count) * bits + 7) / 8;
  if (end > std::ssize(bytes)) bytes.resize(static_cast<std::size_t>(end));
  std::fill(bytes.begin() + first * bits / 8, bytes.begin() + end, 1);
}

void mark_packed(byte_set& bytes, data_type type, const packed_formula& packed,
                 const matrix_window& part) {
  const dim bits = element_bits(type);
  for (dim k = part.k_begin, end = 0; k < part.k_end; k = end) {
    end = std::min(round_up(k + 1, packed.g), part.k_end);
    for (dim n = part.n_begin; n < part.n_end; ++n) mark(bytes, bits, packed.offset(k, n), end - k);
  }
}

// Returns the size of the buffer.
std::size_t mark_plain(byte_set& bytes, const call_formula& call) {
  const dim bits = element_bits(call.desc.src.type);
  const auto [k_begin, k_end, n_begin, n_end] = call.window;
  if (call.rows_are_k()) {
    for (dim k = k_begin; k < k_end; ++k) {
      mark(bytes, bits, call.plain_offset(call.in_buffer({k, n_begin})), n_end - n_begin);
    }
  } else {
    for (dim n = n_begin; n < n_end; ++n) {
      mark(bytes, bits, call.plain_offset(call.in_buffer({k_begin, n})), k_end - k_begin);
    }
  }
  return bytes_for(call.plain_offset(call.furthest_in_buffer()) + 1, call.desc.src.type);
}

void mark_matrices(footprint& src, footprint& dst, const call_formula& call) {
  const transform_desc& desc = call.desc;
  if (desc.kind == transform_kind::unpack) {
    mark_packed(src.read, desc.dst.type, call.packed, call.window);
    dst.bytes = mark_plain(dst.written, call);
    return;
  }
  mark_packed(dst.written, desc.dst.type, call.packed, call.padded_window());
  if (desc.kind == transform_kind::pack) {
    src.bytes = mark_plain(src.read, call);
  } else {
    mark_packed(src.read, desc.src.type, call.packed, call.window);
  }
}

footprint of_values(const std::optional<block_values>& values, const call_formula& call) {
  footprint touched;
  if (!values) return touched;
  const dim bits = element_bits(values->type);
  for (dim k = call.window.k_begin; k < call.window.k_end; ++k) {
    for (dim n = call.window.n_begin; n < call.window.n_end; ++n) {
      mark(touched.read, bits, call.value_offset(*values, call.in_buffer({k, n})), 1);
    }
  }
  touched.bytes =
      bytes_for(call.value_offset(*values, call.furthest_in_buffer()) + 1, values->type);
  return touched;
}

footprint of_indices(const call_formula& call) {
  footprint touched;
  if (call.desc.gather == index_type::none) return touched;
  const dim first = call.stored_row({call.window.k_begin, call.window.n_begin});
  const dim end = call.stored_row({call.window.k_end, call.window.n_end});
  mark(touched.read, call.desc.gather == index_type::s32 ? 32 : 64, first, end - first);
  return touched;
}

void mark_sums(footprint& touched, const call_formula& call) {
  for (dim n = call.window.n_begin; n < call.end_of_cleared_sums(); ++n) {
    mark(touched.cleared, 8, call.packed.sum_offset_bytes(n), 4);
  }
  if (call.is_empty()) return;
  for (dim n = call.window.n_begin; n < call.window.n_end; ++n) {
    mark(touched.read, 8, call.packed.sum_offset_bytes(n), 4);
    mark(touched.written, 8, call.packed.sum_offset_bytes(n), 4);
  }
}

}  // namespace

per_buffer<footprint> footprints_of(const pack_case& call) {
  const call_formula formula(call);
  per_buffer<footprint> all;
  if (!formula.is_empty()) {
    mark_matrices(all[src_buffer], all[dst_buffer], formula);
    all[scales_buffer] = of_values(call.desc.scales, formula);
    all[zero_points_buffer] = of_values(call.desc.zero_points, formula);
    all[indices_buffer] = of_indices(formula);
  }
  if (formula.has_sums()) {
    mark_sums(all[formula.sums_lie_in_dst() ? dst_buffer : sums_buffer], formula);
  }
  for (footprint& one : all) {
    one.bytes = std::max({one.bytes, one.read.size(), one.written.size(), one.cleared.size()});
  }
  return all;
}

footprint footprint_of(const transform_desc& desc, const matrix_window& window) {
  per_buffer<footprint> all = footprints_of({desc, 0, window});
  all[dst_buffer].read = std::move(all[src_buffer].read);
  return all[dst_buffer];
}

}  // namespace tilepack::test
