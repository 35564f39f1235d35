#include "tests/support/footprint.hpp"

#include <algorithm>

namespace tilepack::test {
namespace {

dim or_default(dim value, dim fallback) { return value == automatic ? fallback : value; }
dim round_up(dim value, dim multiple) { return (value + multiple - 1) / multiple * multiple; }

void mark(byte_set& bytes, dim first, dim count) {
  bytes.resize(std::max(bytes.size(), static_cast<std::size_t>(first + count)));
  std::fill_n(bytes.begin() + first, count, 1);
}

}  // namespace

footprint footprint_of(const transform_desc& desc, const matrix_window& window) {
  footprint touched;
  const dim k_end = or_default(window.k_end, desc.k);
  const dim n_end = or_default(window.n_end, desc.n);
  if (window.n_begin == n_end) return touched;
  if (desc.column_sums && (window.k_begin == 0 || window.k_begin != k_end)) {
    mark(touched.summed, window.n_begin * 4, (n_end - window.n_begin) * 4);
  }
  if (window.k_begin == k_end) return touched;
  const dim size = element_bits(desc.src.type) / 8;

  if (desc.src.order == source_order::k_by_n) {
    for (dim k = window.k_begin; k < k_end; ++k) {
      mark(touched.read, (k * or_default(desc.src.ld, desc.n) + window.n_begin) * size,
           (n_end - window.n_begin) * size);
    }
  } else {
    for (dim n = window.n_begin; n < n_end; ++n) {
      mark(touched.read, (n * or_default(desc.src.ld, desc.k) + window.k_begin) * size,
           (k_end - window.k_begin) * size);
    }
  }

  const dim g = 4 / size;
  const dim width = or_default(desc.dst.panel_width, desc.n);
  const dim ld = or_default(desc.dst.ld, width);
  const dim rounded_k = round_up(desc.k, or_default(desc.dst.k_align, g));
  const dim panel_stride = or_default(desc.dst.panel_stride, rounded_k * ld);
  const bool fills_columns = desc.dst.tail == column_tail::zero_filled && n_end == desc.n;
  for (dim n = window.n_begin; n < (fills_columns ? round_up(n_end, width) : n_end); ++n) {
    const bool narrow = desc.dst.tail == column_tail::narrowed && n / width == desc.n / width;
    const dim first = n / width * panel_stride + n % width * g;
    const dim row_length = narrow ? desc.n % width : ld;
    for (dim k = window.k_begin; k < (k_end == desc.k ? rounded_k : k_end); k += g) {
      mark(touched.written, (first + k * row_length) * size, g * size);
    }
  }
  return touched;
}

}  // namespace tilepack::test
