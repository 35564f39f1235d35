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
  // Kernels only ever add to the sums, so stale ones show a kernel that overwrites them.
  const layout::region all = layout::whole(matrix);
  std::vector<std::uint8_t> actual_sums(layout::column_sums_bytes(desc, all) + 2 * margin_bytes,
                                        stale);
  std::vector<std::uint8_t> expected_sums = actual_sums;

  pack(matrix, src.data(), &actual[start], desc.column_sums ? &actual_sums[margin_bytes] : nullptr);
  reference::pack_window(matrix, all, src.data(), &expected[start]);
  if (desc.column_sums) {
    reference::add_column_sums(matrix, all, desc.dst.type, src.data(),
                               &expected_sums[margin_bytes]);
  }

  const auto compare = [&](const auto& got, const auto& wanted, std::size_t first, const char* of) {
    if (got == wanted) return;
    const auto wrong = std::mismatch(got.begin(), got.end(), wanted.begin()).first;
    layout::refuse(status::wrong_kernel, "the ", to_string(target).c_str(),
                   " kernel differs from the reference at byte ",
                   wrong - got.begin() - static_cast<std::ptrdiff_t>(first), of, " for '",
                   to_string(desc).c_str(), "'", how,
                   "; lower options.max_isa, and please report this");
  };
  compare(actual, expected, start, "");
  compare(actual_sums, expected_sums, margin_bytes, " of the column sums");
}

}  // namespace

void check_specialised_kernel(const prepared_transform& prepared) {
  compare_with_reference(
      prepared.valid.desc, prepared.chosen.target, "",
      [&](const layout::geometry& /*matrix*/, const void* src, void* dst, void* sums) {
        call_kernel(prepared.specialised_code, src, dst, nullptr, sums);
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
        compare_with_reference(
            {k, 2 * width + 1, src, dst, prepared.valid.desc.column_sums}, prepared.chosen.target,
            how, [&](const layout::geometry& matrix, const void* from, void* to, void* sums) {
              run_general_kernel(probe, matrix, layout::whole(matrix), from, to, sums);
            });
      }
    }
  }
}

}  // namespace tilepack::runtime
