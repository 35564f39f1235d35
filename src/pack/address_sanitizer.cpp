#include "src/pack/address_sanitizer.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "src/core/steps.hpp"
#include "src/pack/plan/window_cutter.hpp"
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

// Asks about the lines of one buffer in one panel of a block.
class line_asker {
 public:
  line_asker(const buffer_form& form, const void* buffer, access kind)
      : form_(form), buffer_(buffer), kind_(kind) {}

  void ask_line(dim start, const block& part) const {
    if (form_.lines_are_columns) return ask_run(start, (part.rows - 1) * form_.step + 1);
    if (form_.step <= form_.group)
      return ask_run(start, (part.columns - 1) * form_.step + form_.group);
    for (dim column = 0; column < part.columns; ++column) {
      ask_run(start + form_.units(column * form_.step), form_.group);
    }
  }

 private:
  void ask_run(dim start, dim elements) const {
    const dim skipped = form_.in_nibbles ? start % 2 : 0;
    ask(buffer_, form_.in_nibbles ? start / 2 : start,
        static_cast<dim>(bytes_of(skipped + elements, form_.bits())), kind_);
  }

  const buffer_form& form_;
  const void* buffer_;
  access kind_;
};

void ask_about_block(const valid_desc& valid, const transform_args& args, const buffer_form& form,
                     std::size_t buffer, const block& part) {
  const for_each_role<const void*> starts{args.src, args.dst, nullptr, args.scales,
                                          args.zero_points};
  const line_asker asker(form, starts.at(buffer),
                         buffer == packing::role::destination ? access::write : access::read);
  const buffer_walk& walk = part.walks.at(buffer);
  const buffer_walk& indices = part.walks[packing::role::indices];
  const dim lines = form.lines_are_columns ? part.columns : (part.rows - 1) / form.group + 1;
  for (dim i = 0; i < part.bands * part.panels; ++i) {
    const dim panel = i % part.panels;
    const dim first = walk.offset + i / part.panels * walk.band + panel * walk.panel;
    const dim first_index = (indices.offset + panel * indices.panel) / valid.index_bytes();
    for (dim line = 0; line < (form.lines_move ? lines : 1); ++line) {
      const dim stored =
          form.gathered_rows == 0
              ? line
              : index_at(valid, args.indices, first_index + line) / form.gathered_rows;
      asker.ask_line(first + stored * walk.line, part);
    }
  }
}

struct asked_call {
  const valid_desc& valid;
  const transform_args& args;
  kernel_key key;
};

// Stands in for a general kernel, whose source is an `asked_call`.
void ask_about_queue(const void* source, void* /*dst*/, const void* call) {
  const auto& [valid, args, whole] = *static_cast<const asked_call*>(source);
  for (const queued_block& queued : static_cast<const kernel_call*>(call)->queue) {
    if (queued.taken == route::end_of_queue) return;
    const kernel_key key = is_within_group(queued.taken) ? within_group(whole) : whole;
    for (const std::size_t buffer :
         {role::source, role::scales, role::zero_points, role::destination}) {
      const std::optional<buffer_form>& form = key.forms.at(buffer);
      if (!form || (writes_zeros(queued.taken) && buffer != role::destination)) continue;
      ask_about_block(valid, args, *form, buffer, queued.extent);
    }
  }
}

// The elements and records of `part`, whose rows start on a group.
void ask_about_panels(const geometry& m, const void* packed, const region& part, access kind) {
  for (dim n = part.n_begin, columns = 0; n < part.n_end; n += columns) {
    columns = std::min(part.n_end - n, m.panel_width - n % m.panel_width);
    for (dim k = part.k_begin & -m.k_group; k < part.k_end; k += m.k_group) {
      ask(packed, m.packed_offset(k, n) * m.packed_bits / 8, columns * group_bytes, kind);
    }
    const dim end = steps_over(std::min(part.k_end, m.k), m.scale_rows);
    for (dim group = part.k_begin / m.scale_rows; group < end; ++group) {
      ask(packed, m.scale_offset_bytes(group, n), columns * m.scale_bytes, kind);
      if (m.has_zero_points) ask(packed, m.zero_point_offset_bytes(group, n), columns, kind);
    }
  }
}

// The stored rows of the plain matrix, and in a look-up the columns that they come from.
void ask_about_rows(const valid_desc& valid, const call& asked, const transform_args& args) {
  const geometry& m = asked.matrix;
  const region& window = asked.window;
  const bool by_k = m.order == source_order::k_by_n;
  const dim length = by_k ? window.n_end - window.n_begin : window.k_end - window.k_begin;
  const auto [begin, end] = indices_of(m, window);
  for (dim i = begin; i < end; ++i) {
    dim row = valid.gathers() ? index_at(valid, args.indices, i) : i;
    if (valid.looks_up()) {
      ask_about_panels(m, args.src, {window.k_begin, window.k_end, row, row + 1}, access::read);
      row = i;
    }
    const dim first =
        by_k ? m.source_offset(row, window.n_begin) : m.source_offset(window.k_begin, row);
    const dim first_byte = first * m.plain_bits / 8;
    ask(valid.unpacks() ? args.dst : args.src, first_byte,
        static_cast<dim>(bytes_of(first + length, m.plain_bits)) - first_byte,
        valid.unpacks() ? access::write : access::read);
  }
}

// Arrays that are read a value at a time, and the sources of other libraries, are only asked about
// their last byte.
void ask_about_scaled(const valid_desc& valid, const call& asked, const transform_args& args) {
  const transform_bytes sizes = buffer_bytes(valid, asked, args.source_rows);
  for (const auto& [buffer, bytes] : {std::pair{args.scales, sizes.scales},
                                      {args.zero_points, sizes.zero_points},
                                      {args.indices, sizes.indices},
                                      {args.src, valid.has_format() ? sizes.src : 0}}) {
    if (bytes != 0) ask(buffer, static_cast<dim>(bytes) - 1, 1, access::read);
  }
  if (!valid.has_format()) ask_about_rows(valid, asked, args);
  if (!valid.unpacks()) {
    ask_about_panels(asked.matrix, args.dst, with_padding(asked.matrix, asked.window),
                     access::write);
  } else if (!valid.looks_up()) {
    ask_about_panels(asked.matrix, args.src, asked.window, access::read);
  }
}

}  // namespace

void ask_address_sanitizer(const valid_desc& valid, const transform_args& args) {
  if (__asan_region_is_poisoned == nullptr) return;
  const call asked = measure_args(valid, args);
  if (valid.sums()) {
    for_each_stretch_of_sums(asked.matrix, asked.window, [&](dim offset_bytes, dim bytes) {
      ask(reference::sums_of(valid, args), offset_bytes, bytes, access::write);
    });
  }
  if (asked.window.empty()) return;
  if (valid.desc.dst.scales) return ask_about_scaled(valid, asked, args);

  if (valid.gathers()) {
    const auto [begin, end] = indices_of(asked.matrix, asked.window);
    ask(args.indices, begin * valid.index_bytes(), (end - begin) * valid.index_bytes(),
        access::read);
  }
  const asked_call asking{valid, args, key_of(valid, isa::reference)};
  kernel_call call{};
  cut_window(asking.key, direct_routing(asking.key), asked, {.src = &asking}, call,
             ask_about_queue);
}

}  // namespace tilepack::packing
