#include "src/runtime/address_sanitizer.hpp"

#include <cstddef>

#include "src/layout/measure.hpp"
#include "src/plan/block.hpp"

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

namespace tilepack::runtime {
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

void ask_about_source(const layout::geometry& matrix, const layout::region& window,
                      const void* src) {
  const dim size = matrix.element_bytes;
  if (matrix.order == source_order::k_by_n) {
    for (dim k = window.k_begin; k < window.k_end; ++k) {
      ask(src, matrix.source_offset(k, window.n_begin) * size,
          (window.n_end - window.n_begin) * size, access::read);
    }
  } else {
    for (dim n = window.n_begin; n < window.n_end; ++n) {
      ask(src, matrix.source_offset(window.k_begin, n) * size,
          (window.k_end - window.k_begin) * size, access::read);
    }
  }
}

}  // namespace

void ask_address_sanitizer(const layout::valid_desc& valid, const transform_args& args) {
  if (__asan_region_is_poisoned == nullptr) return;
  const layout::geometry matrix = layout::measure(valid, args.shape);
  const layout::region window = layout::locate(matrix, args.window);
  if (layout::column_sums_bytes(valid.desc, window) != 0) {
    ask(args.column_sums, window.n_begin * layout::sum_bytes,
        (window.n_end - window.n_begin) * layout::sum_bytes, access::write);
  }
  if (window.empty()) return;

  ask_about_source(matrix, window, args.src);
  plan::for_each_block(matrix, window, [&](plan::content /*fill*/, const plan::block& part) {
    for (dim panel = 0; panel < part.panels; ++panel) {
      const dim first_bytes = part.dst_offset_bytes + panel * part.dst_panel_bytes;
      for (dim line = 0; line * matrix.k_group < part.rows; ++line) {
        ask(args.dst, first_bytes + line * part.dst_line_bytes, part.columns * layout::group_bytes,
            access::write);
      }
    }
  });
}

}  // namespace tilepack::runtime
