#include "src/runtime/self_check.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <tilepack/text.hpp>
#include <utility>
#include <vector>

#include "src/layout/refuse.hpp"
#include "src/plan/loop_nests.hpp"
#include "src/reference/pack.hpp"

namespace tilepack::runtime {
namespace {

constexpr std::size_t margin_bytes = 256;
constexpr std::uint8_t stale = 0xA5;

template <class Pack>
void compare_with_reference(const transform_desc& desc, isa target, const char* how, Pack pack) {
  const layout::geometry matrix = layout::fixed_geometry(desc);
  const layout::buffer_sizes sizes = layout::sizes_of(matrix, layout::whole(matrix));
  std::vector<std::uint8_t> src(sizes.source_bytes + margin_bytes);
  std::minstd_rand random;
  for (std::uint8_t& byte : src) byte = static_cast<std::uint8_t>(random() >> 8);

  // The destination starts on a cache line, so that a kernel that can stream does.
  std::vector<std::uint8_t> actual(sizes.required_bytes + 2 * margin_bytes, stale);
  std::vector<std::uint8_t> expected = actual;
  const std::size_t start =
      margin_bytes - reinterpret_cast<std::uintptr_t>(actual.data()) % plan::cache_line_bytes;
  pack(matrix, src.data(), &actual[start]);
  reference::pack_window(matrix, layout::whole(matrix), src.data(), &expected[start]);
  if (actual == expected) return;

  const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  layout::refuse(status::wrong_kernel, "the ", to_string(target).c_str(),
                 " kernel differs from the reference at byte ",
                 wrong - actual.begin() - static_cast<std::ptrdiff_t>(start), " for '",
                 to_string(desc).c_str(), "'", how,
                 "; lower options.max_isa, and please report this");
}

}  // namespace

void check_specialised_kernel(const prepared_transform& prepared) {
  compare_with_reference(prepared.valid.desc, prepared.chosen.target, "",
                         [&](const layout::geometry& /*matrix*/, const void* src, void* dst) {
                           entry_of(prepared.specialised_code)(src, dst, nullptr);
                         });
}

void check_general_kernel(const prepared_transform& prepared) {
  constexpr dim never = std::numeric_limits<dim>::max();
  const dim usual = prepared.general.usual_columns;
  const source_layout src{prepared.valid.desc.src.type, prepared.valid.desc.src.order};
  prepared_transform probe = prepared;
  const std::array<std::pair<plan::size_classes, const char*>, 3> routes{{
      {{never, never}, " with its shape at run time"},
      {{0, never}, " on the blocked route, which only larger matrices take"},
      {{0, 0}, " on the streamed route, which only larger matrices take"},
  }};
  for (const auto& [forced, how] : routes) {
    probe.size_classes = forced;
    // 63 columns and 76 rows hold every half of a tile; the rows after them begin a group.
    for (const dim width : {usual != 0 ? usual : 80, dim{63}}) {
      for (const dim k : {77, 78, 79}) {
        const packed_layout dst{.type = src.type,
                                .panel_width = width,
                                .k_align = 32,
                                .tail = column_tail::zero_filled};
        compare_with_reference({k, 2 * width + 1, src, dst}, prepared.chosen.target, how,
                               [&](const layout::geometry& matrix, const void* from, void* to) {
                                 run_general_kernel(probe, matrix, layout::whole(matrix), from, to);
                               });
      }
    }
  }
}

}  // namespace tilepack::runtime
