#include "src/pack/address_sanitizer.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "src/pack/reference.hpp"
#include "src/pack/sizes.hpp"

// Weak, and so null without the sanitizer. This way a library built without it serves too.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void* __asan_region_is_poisoned(void* begin,
                                                                          std::size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void __asan_report_error(void* pc, void* bp, void* sp,
                                                                   void* address, int is_write,
                                                                   std::size_t bytes);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tilepack::packing {
namespace {

enum class access { read, write };

[[gnu::noinline]] void ask(const void* buffer, dim offset_bytes, dim bytes, access kind) {
  auto* begin = static_cast<std::byte*>(const_cast<void*>(buffer)) + offset_bytes;
  void* poisoned = __asan_region_is_poisoned(begin, static_cast<std::size_t>(bytes));
  if (poisoned == nullptr) return;
  void* frame = __builtin_frame_address(0);
  __asan_report_error(__builtin_return_address(0), frame, frame, poisoned,
                      kind == access::write ? 1 : 0, 1);
}

void ask_about_run(const void* buffer, dim first, dim elements, dim bits, access kind) {
  const dim first_byte = first * bits / 8;
  ask(buffer, first_byte, static_cast<dim>(bytes_of(first + elements, bits)) - first_byte, kind);
}

// The elements and records of `part`.
void ask_about_panels(const geometry& m, const void* packed, dim bits, const region& part,
                      access kind) {
  for (dim k = part.k_begin, rows = 0; k < part.k_end; k += rows) {
    rows = std::min(m.k_group - k % m.k_group, part.k_end - k);
    const bool are_neighbours = rows == m.k_group && m.column_interleave == 1;
    const bool meets_record =
        m.scale_rows != 0 && k < m.k && (k == part.k_begin || k % m.scale_rows == 0);
    for (dim n = part.n_begin, columns = 0; n < part.n_end; n += columns) {
      columns = are_neighbours ? std::min(part.n_end - n, m.panel_width - n % m.panel_width) : 1;
      ask_about_run(packed, m.packed_offset(k, n), columns * rows, bits, kind);
      if (!meets_record) continue;
      ask(packed, m.scale_offset_bytes(k / m.scale_rows, n), columns * m.scale_bytes, kind);
      if (m.has_zero_points)
        ask(packed, m.zero_point_offset_bytes(k / m.scale_rows, n), columns, kind);
    }
  }
}

// The scales or zero points of `part`.
void ask_about_values(const value_grid& grid, const void* values, const region& part) {
  const auto next = [](dim position, dim extent, dim end) {
    return extent == 0 ? end : position - position % extent + extent;
  };
  for (dim k = part.k_begin; grid.bits != 0 && k < part.k_end;
       k = next(k, grid.k_extent, part.k_end)) {
    for (dim n = part.n_begin; n < part.n_end; n = next(n, grid.n_extent, part.n_end)) {
      ask_about_run(values, grid.offset(k, n), 1, grid.bits, access::read);
    }
  }
}

void ask_about_plain(const valid_desc& valid, const call& asked, const transform_args& args) {
  const geometry& m = asked.matrix;
  const auto ask_about_operands = [&](const region& part) {
    ask_about_values(asked.grids.scales, args.scales, part);
    ask_about_values(asked.grids.zero_points, args.zero_points, part);
  };
  if (!valid.gathers()) ask_about_operands(asked.window);
  if (valid.desc.kind == transform_kind::convert_packed) {
    return ask_about_panels(m, args.src, m.plain_bits, asked.window, access::read);
  }
  const auto stored_row = [&](dim row) {
    const region& all = asked.window;
    return m.order == source_order::k_by_n ? region{row, row + 1, all.n_begin, all.n_end}
                                           : region{all.k_begin, all.k_end, row, row + 1};
  };
  const auto [begin, end] = indices_of(m, asked.window);
  for (dim i = begin; i < end; ++i) {
    if (valid.gathers())
      ask(args.indices, i * valid.index_bytes(), valid.index_bytes(), access::read);
    const region indexed = stored_row(valid.gathers() ? index_at(valid, args.indices, i) : i);
    if (valid.gathers()) ask_about_operands(indexed);
    if (valid.looks_up()) ask_about_panels(m, args.src, m.packed_bits, indexed, access::read);
    const region row = valid.looks_up() ? stored_row(i) : indexed;
    const dim first = m.source_offset(row.k_begin, row.n_begin);
    ask_about_run(valid.unpacks() ? args.dst : args.src, first, plain_end(m, row) - first,
                  m.plain_bits, valid.unpacks() ? access::write : access::read);
  }
}

// The sources of other libraries are only asked about their last bytes.
void ask_about_format(const transform_bytes& sizes, const transform_args& args) {
  for (const auto& [buffer, bytes] : {std::pair{args.scales, sizes.scales},
                                      {args.zero_points, sizes.zero_points},
                                      {args.indices, sizes.indices},
                                      {args.src, sizes.src}}) {
    if (bytes != 0) ask(buffer, static_cast<dim>(bytes) - 1, 1, access::read);
  }
}

}  // namespace

void ask_address_sanitizer(const valid_desc& valid, const transform_args& args) {
  if (__asan_region_is_poisoned == nullptr) return;
  const call asked = measure_args(valid, args);
  const geometry& m = asked.matrix;
  if (valid.sums()) {
    for_each_stretch_of_sums(m, asked.window, [&](dim offset_bytes, dim bytes) {
      ask(reference::sums_of(valid, args), offset_bytes, bytes, access::write);
    });
  }
  if (asked.window.empty()) return;
  valid.has_format() ? ask_about_format(buffer_bytes(valid, asked, args.source_rows), args)
                     : ask_about_plain(valid, asked, args);
  if (!valid.unpacks()) {
    ask_about_panels(m, args.dst, m.packed_bits, with_padding(m, asked.window), access::write);
  } else if (!valid.looks_up()) {
    ask_about_panels(m, args.src, m.packed_bits, asked.window, access::read);
  }
}

}  // namespace tilepack::packing
