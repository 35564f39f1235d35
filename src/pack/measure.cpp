#include "src/pack/measure.hpp"

#include <algorithm>

#include "src/pack/append.hpp"
#include "src/pack/blocks_and_sums.hpp"
#include "src/pack/call.hpp"
#include "src/pack/scale_rules.hpp"
#include "src/pack/source_formats.hpp"
#include "src/pack/whole_bytes.hpp"

namespace tilepack::packing {
namespace {

void check_plain_can_be_window(const valid_desc& valid) {
  const auto refuse_if = [](bool applies, const char* reason) {
    if (!applies) return;
    refuse(status::invalid_argument, "plain_is_window is true, but ", reason, "; leave it false");
  };
  refuse_if(valid.gathers(), "with gather the indices say where each row is");
  refuse_if(valid.has_format(), "src.format is not plain");
  refuse_if(valid.desc.kind == transform_kind::convert_packed,
            "convert_packed has no plain buffer");
}

}  // namespace

geometry measure(const valid_desc& valid, const run_time_shape& shape,
                 const matrix_window* plain_window) {
  const transform_desc& desc = valid.desc;
  const packed_layout& dst = desc.dst;
  geometry m;  // not zeroed first: compilers do that with a slow `rep stos`
  m.k = rules::extent(desc.k, shape.k, "k");
  m.n = rules::extent(desc.n, shape.n, "n");
  m.plain_bits = valid.plain_bits;
  m.order = desc.src.order;
  m.plain = plain_window != nullptr ? locate(m.k, m.n, *plain_window) : whole(m);
  m.src_ld = rules::stride(desc.src.ld, shape.src_ld, m.plain_row_length());
  if (!m.plain.empty() && desc.kind != transform_kind::convert_packed) {
    // Any two rows of a gathered buffer may be asked for.
    rules::check_rows(valid.gathers() ? 2 : m.plain_rows(), m.plain_row_length(), m.src_ld,
                      m.plain_bits, valid.names.plain, ".ld", "k is ", m.k, ", n is ", m.n);
  }

  m.packed_bits = valid.packed_bits;
  m.tail = dst.tail;
  m.k_group = valid.k_group;
  m.k_align = valid.k_align;
  m.panel_width = dst.panel_width > 0 ? dst.panel_width : std::max<dim>(m.n, 1);
  m.column_interleave = dst.column_interleave;
  m.k_block = std::max<dim>(dst.k_block, 0);
  m.last_block = dst.last_block;
  m.sums_at = valid.sums_at;
  m.k_block_stride = m.data_offset = m.scale_rows = m.scale_bytes = 0;
  m.scale_type = data_type::implied;
  m.has_zero_points = false;
  m.ld = rules::stride(dst.ld, shape.dst_ld, m.panel_width);
  m.whole_panels = divide(m.n, m.panel_width);
  m.tail_columns = m.n - m.whole_panels * m.panel_width;
  m.padded_k = divide(m.k + m.k_align - 1, m.k_align) * m.k_align;

  rules::overflow_watch size;
  dim panel_elements = size.multiply(m.panel_rows(), m.ld);
  if (m.sums_at == sums_place::after_each_panel) {
    panel_elements = size.add(panel_elements, m.panel_width * sum_bytes);
  }
  if (dst.scales) panel_elements = place_records(*dst.scales, m, size);
  // An empty matrix takes any `ld`, so its product may mean nothing.
  const dim dense_stride = size.overflowed() ? 0 : std::max<dim>(panel_elements, 0);
  m.panel_stride = rules::stride(dst.panel_stride, shape.panel_stride, dense_stride);
  if (!m.empty()) {
    if (dst.scales) check_room_for_records(m, valid.names.packed);
    rules::check_packed(m, valid.names.packed);
  }
  if (valid.has_format()) check_format_shape(valid, m);
  if (m.k_block != 0 || m.sums_at != sums_place::own_array || m.column_interleave > 1 ||
      desc.kind == transform_kind::convert_packed) {
    place_blocks_and_sums(valid, m);
  }
  if (valid.has_nibbles()) check_whole_bytes(valid, m);
  return m;
}

call measure_args(const valid_desc& valid, const transform_args& args) {
  if (args.plain_is_window) check_plain_can_be_window(valid);
  if (args.stores > store_hint::streaming) {
    refuse(status::invalid_argument, "stores is ", static_cast<unsigned>(args.stores),
           ", which is no store_hint; use by_size, cached or streaming");
  }
  // Each part is made in its place, since compilers zero a whole call with a slow `rep stos`.
  call asked{measure(valid, agreed_shape(valid.desc, args.shape),
                     args.plain_is_window ? &args.window : nullptr),
             // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): braces initialise in order
             locate(asked.matrix.k, asked.matrix.n, args.window),
             measure_operands(valid, asked.matrix)};
  const geometry& matrix = asked.matrix;
  if (args.plain_is_window) check_append(valid, args.shape, matrix);
  if (matrix.scale_rows != 0 && !valid.unpacks()) check_whole_groups(matrix, asked.window);
  if (valid.has_nibbles()) check_whole_bytes(valid, matrix, asked.window);
  return asked;
}

}  // namespace tilepack::packing
