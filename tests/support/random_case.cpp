#include "tests/support/random_case.hpp"

#include <algorithm>

namespace tilepack::test {

transform_desc case_source::with_layout(transform_desc plain) {
  transform_desc desc = plain;
  packed_layout& dst = desc.dst;
  const dim g = 32 / element_bits(dst.type);
  if (one_in(2)) {
    desc.src.ld = (desc.src.order == source_order::k_by_n ? desc.n : desc.k) + between(0, 70);
  }
  if (!one_in(4)) dst.panel_width = one_in(2) ? between(1, 80) : one_of<dim>({8, 16, 32, 48, 64});
  if (one_in(2)) dst.k_align = g * one_of<dim>({1, 2, 3, 16});
  dst.tail = one_of({column_tail::untouched, column_tail::zero_filled, column_tail::narrowed});

  const packed_layout dense = resolve(desc);
  const dim width = dense.panel_width;
  if (dst.tail != column_tail::narrowed && one_in(8)) {
    const dim pitch = width + between(0, 3);  // panels side by side
    dst.ld = pitch * (desc.n / width + 1);
    dst.panel_stride = pitch * g;
    return desc;
  }
  if (one_in(3)) {
    const dim written = dst.tail == column_tail::zero_filled ? width : std::min(width, desc.n);
    dst.ld = written + one_of<dim>({0, 1, 5, 16});
  }
  if (one_in(3)) dst.panel_stride = resolve(desc).panel_stride + one_of<dim>({0, 1, 7, 64});
  return desc;
}

matrix_window case_source::window_of(const transform_desc& desc) {
  const dim g = 32 / element_bits(desc.dst.type);
  matrix_window window;
  if (!one_in(3)) window.k_begin = between(0, desc.k / g) * g;
  if (one_in(2)) window.k_end = std::min(desc.k, between(window.k_begin / g, desc.k / g + 1) * g);
  if (!one_in(3)) window.n_begin = between(0, desc.n);
  if (one_in(2)) window.n_end = between(window.n_begin, desc.n);
  return window;
}

pack_case case_source::any_case(dim largest_extent) {
  const data_type type =
      one_of({data_type::f32, data_type::s32, data_type::f16, data_type::bf16, data_type::s8,
              data_type::u8, data_type::f8_e4m3, data_type::f8_e5m2, data_type::f8_e8m0});
  const source_order order = one_of({source_order::k_by_n, source_order::n_by_k});
  const auto extent = [&] {
    const dim any = between(0, one_in(4) ? std::min<dim>(largest_extent, 20) : largest_extent);
    return one_in(4) ? any / 16 * 16 : any;
  };
  const dim k = extent();
  const dim n = extent();
  pack_case call{with_layout(plain_desc(k, n, type, order))};
  if (one_in(2)) call.deferred = static_cast<unsigned>(between(1, defer_all));
  // Strides that only suit an empty matrix are refused beside an extent that comes later.
  if (call.deferred != 0 && (k == 0 || n == 0)) call.deferred = defer_all;
  if (one_in(3)) call.window = window_of(call.desc);
  // Only an aligned destination can stream.
  if (one_in(2)) {
    call.misalignment_bytes =
        static_cast<std::size_t>(one_in(2) ? between(1, 63) : 16 * between(1, 3));
  }
  return call;
}

}  // namespace tilepack::test
