#include "src/pack/self_check.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include <tilepack/text.hpp>

#include "src/core/numbers.hpp"
#include "src/core/refuse.hpp"
#include "src/pack/kernel_calls.hpp"
#include "src/pack/plan/tile_shapes.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack::packing {
namespace {

constexpr std::size_t margin_bytes = 256;
constexpr std::uint8_t stale = 0xA5;

using byte_list = std::vector<std::uint8_t>;

byte_list random_bytes(std::size_t count) {
  byte_list made(count + margin_bytes);
  std::minstd_rand random;
  for (std::uint8_t& byte : made) byte = static_cast<std::uint8_t>(random() >> 8);
  return made;
}

// The rows of the plain buffer, last first.
byte_list reversing_indices(const valid_desc& valid, dim rows) {
  const auto each = static_cast<std::size_t>(valid.index_bytes());
  byte_list indices(valid.gathers() ? static_cast<std::size_t>(rows) * each : 0);
  for (std::size_t at = 0; at < indices.size(); at += each) {
    --rows;
    std::memcpy(&indices[at], &rows, each);
  }
  return indices;
}

// A way to call a kernel, and what it is called in a report.
struct probe_call {
  const char* how = "";
  matrix_window window{};
  store_hint stores = store_hint::cached;
  std::size_t past_line_bytes = 0;  // of the destination
  dim src_ld_bytes = 0;             // 0 if it is dense
};

// `run(asked, args)` calls the kernel.
template <class Run>
void compare_with_reference(const valid_desc& valid, const probe_call& probe, isa target, Run run) {
  const transform_desc& desc = valid.desc;
  transform_args args{.window = probe.window, .stores = probe.stores};
  const call asked = measure_args(valid, args);
  const dim source_rows = asked.matrix.plain_rows();
  const transform_bytes sizes = buffer_bytes(valid, asked, source_rows);
  const byte_list inputs = random_bytes(std::max({sizes.src, sizes.scales, sizes.zero_points}));
  const byte_list indices = reversing_indices(valid, source_rows);
  args.src = inputs.data();
  args.scales = &inputs[margin_bytes / 2];
  args.zero_points = &inputs[margin_bytes];
  args.indices = indices.data();

  byte_list actual(sizes.dst + 3 * margin_bytes, stale);
  byte_list expected = actual;
  const std::size_t start = margin_bytes + probe.past_line_bytes -
                            reinterpret_cast<std::uintptr_t>(actual.data()) % cache_line_bytes;
  // Kernels only ever add to the sums, so stale ones show a kernel that overwrites them.
  byte_list actual_sums(sizes.column_sums + 2 * margin_bytes, stale);
  byte_list expected_sums = actual_sums;
  const auto writing_to = [&](byte_list& dst, byte_list& sums) {
    args.dst = &dst[start];
    args.column_sums = reinterpret_cast<std::int32_t*>(&sums[margin_bytes]);
    return args;
  };
  const reference::ieee_arithmetic modes;
  run(asked, writing_to(actual, actual_sums));
  reference::pack_window(valid, asked, writing_to(expected, expected_sums));

  const auto compare = [&](const auto& got, const auto& wanted, std::size_t first, const char* of) {
    if (got == wanted) return;
    const auto wrong = std::mismatch(got.begin(), got.end(), wanted.begin()).first;
    refuse(status::wrong_kernel, "the ", to_string(target).c_str(),
           " kernel differs from the reference at byte ",
           wrong - got.begin() - static_cast<std::ptrdiff_t>(first), of, " for '",
           to_string(desc).c_str(), "'", probe.how,
           "; lower options.max_isa, and please report this");
  };
  compare(actual, expected, start, "");
  compare(actual_sums, expected_sums, margin_bytes, " of the column sums");
}

// A small matrix of the same kernel key, with two panels and a tail, and padding all round.
valid_desc probe_of(const valid_desc& valid, dim k, dim run_columns, dim src_ld_bytes) {
  transform_desc desc = valid.desc;
  // Rows of 4-bit elements may not end in mid-byte.
  const bool needs_pairs = row_of(valid.type_written()).bits == 4 || valid.packed_bits == 4;
  const auto even = [&](dim extent) { return needs_pairs ? extent - extent % 2 : extent; };
  const dim runs = desc.dst.column_interleave;
  // Each run is a block of its own, so many of them need not be long.
  const dim width = (runs > 4 ? 18 : even(run_columns)) * runs;
  desc.k = valid.unpacks() ? even(k) : k;
  desc.n = even(2 * width + 3);
  desc.src.ld = src_ld_bytes != 0 ? 8 * src_ld_bytes / valid.plain_bits : automatic;
  desc.dst = {.type = desc.dst.type,
              .k_group = valid.k_group,
              .panel_width = width,
              .k_align = 32,
              .tail = column_tail::zero_filled,
              .column_interleave = runs,
              .nibbles = desc.dst.nibbles};
  for (std::optional<block_values>* values : {&desc.scales, &desc.zero_points}) {
    if (!*values || (*values)->ld == automatic) continue;
    (*values)->ld = rows_are_k(desc, **values) ? desc.n : desc.k;
  }
  return validate(desc);
}

}  // namespace

void check_specialised_kernel(const prepared_transform& prepared) {
  compare_with_reference(prepared.valid, {}, prepared.chosen.target,
                         [&](const call& /*asked*/, const transform_args& args) {
                           run_specialised_kernel(prepared, args);
                         });
}

void check_general_kernel(const prepared_transform& prepared) {
  const dim usual = prepared.general().fitted.usual_columns;
  shared_kernel probe;
  probe.fitted = prepared.general().fitted;
  probe.routes = prepared.general().routes;
  probe.code = prepared.general().code;
  const auto compare = [&](dim k, dim width, const probe_call& each) {
    const valid_desc valid = probe_of(prepared.valid, k, width, each.src_ld_bytes);
    compare_with_reference(valid, each, prepared.chosen.target,
                           [&](const call& asked, const transform_args& args) {
                             run_general_kernel(valid, probe, asked, args);
                           });
  };
  const auto compare_tails = [&](const probe_call& call) {
    // 63 columns and 76 rows hold every half of a tile; the rows after them begin a group.
    for (const dim width : {usual != 0 ? usual : 64, dim{63}}) {
      for (const dim k : {77, 78, 79}) compare(k, width, call);
    }
  };
  probe.routes.blocked_from = std::numeric_limits<dim>::max();
  compare_tails({" with its shape at run time"});
  const bool writes_pairs = row_of(prepared.valid.type_written()).bits == 4;
  compare(writes_pairs ? 60 : 59, 63, {" from inside a group", {.k_begin = writes_pairs ? 2 : 1}});

  probe.routes.blocked_from = 0;
  compare_tails({" on the blocked route, which only larger matrices take"});
  compare_tails({" with streaming stores", {}, store_hint::streaming});
  if (!is_copy_only(probe.fitted.key)) return;
  const dim width = usual != 0 ? usual : 63;
  compare(77, width, {" with streaming stores off a cache line", {}, store_hint::streaming, 16});
  for (const store_hint stores : {store_hint::cached, store_hint::streaming}) {
    compare(333, width, {" with source lines 4 KiB apart", {}, stores, 0, 4096});
  }
}

}  // namespace tilepack::packing
