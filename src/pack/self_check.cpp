#include "src/pack/self_check.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include <tilepack/text.hpp>

#include "src/core/numbers.hpp"
#include "src/core/refuse.hpp"
#include "src/core/steps.hpp"
#include "src/pack/execute.hpp"
#include "src/pack/plan/tile_shapes.hpp"
#include "src/pack/reference.hpp"
#include "src/pack/scaled_calls.hpp"
#include "src/pack/self_check_inputs.hpp"
#include "src/pack/sizes.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

constexpr std::size_t margin_bytes = 256;
constexpr std::size_t most_checked_bytes = std::size_t{1} << 30;
constexpr std::uint8_t stale = 0xA5;

// A way to call a kernel, and what it is called in a report.
struct check_call {
  const char* how = "";
  std::size_t past_line_bytes = 0;  // of the destination
  store_hint stores = store_hint::by_size;
  dim k_cut = 0;  // these two divide the matrix into up to four windows
  dim n_cut = 0;
};

transform_bytes whole_bytes_of(const valid_desc& valid) {
  const call all = whole_call(valid);
  return buffer_bytes(valid, all, std::max<dim>(all.matrix.plain_rows(), 1));
}

bool has_matrix_to_check(const valid_desc& valid) {
  if (first_run_time_field(valid.desc) != nullptr) return false;
  const transform_bytes sizes = whole_bytes_of(valid);
  return std::max({sizes.src, sizes.dst, sizes.column_sums, sizes.scales, sizes.zero_points,
                   sizes.indices}) <= most_checked_bytes;
}

// One matrix with its inputs and the reference's result, which any number of calls must give.
class matrix_check {
 public:
  matrix_check(const valid_desc& valid, isa target)
      : valid_(valid),
        target_(target),
        sizes_(whole_bytes_of(valid)),
        inputs_(valid, sizes_),
        expected_(sums_start_bytes() + sizes_.column_sums + margin_bytes, stale),
        actual_(expected_.size() + 2 * cache_line_bytes) {
    reference::pack_window(valid, whole_call(valid), writing_to(expected_.data()));
  }

  void run_specialised(const prepared_transform& prepared, const check_call& way) {
    compare(way, [&](const transform_args& args) { run_specialised_kernel(prepared, args); });
  }

  void run_general(const shared_kernel& kernel, const check_call& way) {
    run_in_windows(way, [&](const call& asked, const transform_args& args) {
      run_general_kernel(kernel, asked, args);
    });
  }

  void run_with_scales(const prepared_transform& prepared, const check_call& way) {
    run_in_windows(way, [&](const call& asked, const transform_args& args) {
      run_scaled(prepared, valid_, asked, args);
    });
  }

 private:
  // A window that wrote into another's part shows if it comes later, so the lower ones go first.
  template <class Run>
  void run_in_windows(const check_call& way, Run run) {
    const dim step = row_of(valid_.type_written()).bits == 4 ? 2 : 1;
    const dim scale_rows = valid_.unpacks() ? 0 : fixed_geometry(valid_).scale_rows;
    const dim k = std::min(round_up(way.k_cut, std::max(step, scale_rows)), valid_.desc.k);
    const dim n = round_up(way.n_cut, step);
    compare(way, [&](transform_args args) {
      args.stores = way.stores;
      for (const matrix_window& part : {matrix_window{k, automatic, n, automatic},
                                        {0, k, n, automatic},
                                        {k, automatic, 0, n},
                                        {0, k, 0, n}}) {
        args.window = part;
        const call asked = measure_args(valid_, args);
        if (!asked.window.empty()) run(asked, args);
      }
    });
  }

  // The outputs are the destination and then the sums, with margins around both.
  std::size_t sums_start_bytes() const { return (sizes_.dst / margin_bytes + 3) * margin_bytes; }

  // Kernels only ever add to the sums, so stale ones show a kernel that overwrites them.
  transform_args writing_to(std::uint8_t* outputs) const {
    transform_args args = inputs_.args();
    args.dst = outputs + margin_bytes;
    if (valid_.has_sums_array())
      args.column_sums = reinterpret_cast<std::int32_t*>(outputs + sums_start_bytes());
    return args;
  }

  template <class Run>
  void compare(const check_call& way, Run run) {
    const std::size_t to_line =
        -reinterpret_cast<std::uintptr_t>(actual_.data()) % cache_line_bytes;
    std::uint8_t* actual = &actual_[to_line + way.past_line_bytes];
    std::memset(actual, stale, expected_.size());
    const reference::ieee_arithmetic modes;
    run(writing_to(actual));
    if (std::memcmp(actual, expected_.data(), expected_.size()) == 0) return;

    const std::uint8_t* wrong = std::mismatch(expected_.begin(), expected_.end(), actual).second;
    const std::uint8_t* sums = actual + sums_start_bytes();
    const bool is_sum = sizes_.column_sums != 0 && wrong >= sums - margin_bytes / 2;
    refuse(status::wrong_kernel, "the ", to_string(target_).c_str(),
           " kernel differs from the reference at byte ",
           wrong - (is_sum ? sums : actual + margin_bytes), is_sum ? " of the column sums" : "",
           " for '", to_string(valid_.desc).c_str(), "'", way.how,
           way.past_line_bytes != 0 ? " off a cache line" : "",
           "; lower options.max_isa, and please report this");
  }

  valid_desc valid_;
  isa target_;
  transform_bytes sizes_;
  self_check_inputs inputs_;
  std::vector<std::uint8_t> expected_;
  std::vector<std::uint8_t> actual_;
};

// A small matrix of the same kernel key, with whole panels and a tail, and padding all round.
valid_desc probe_of(const valid_desc& valid, dim k, dim run_columns, dim panels, dim src_ld_bytes) {
  transform_desc desc = valid.desc;
  // Rows of 4-bit elements may not end in mid-byte.
  const bool needs_pairs = row_of(valid.type_written()).bits == 4 || valid.packed_bits == 4;
  const auto even = [&](dim extent) { return needs_pairs ? extent - extent % 2 : extent; };
  const dim runs = desc.dst.column_interleave;
  // Unless the width is the descriptor's own, each run is a block, so many need not be long.
  const dim width = run_columns == desc.dst.panel_width
                        ? run_columns
                        : (runs > 4 ? 18 : even(run_columns)) * runs;
  desc.k = valid.unpacks() ? even(k) : k;
  desc.n = even(panels * width + 3);
  if (valid.has_format()) {
    desc.k = round_up(desc.k, least_shape_of_format(valid).k);
    desc.n = round_up(desc.n, least_shape_of_format(valid).n);
  }
  desc.src.ld = src_ld_bytes != 0 ? 8 * src_ld_bytes / valid.plain_bits : automatic;
  desc.dst = {.type = desc.dst.type,
              .k_group = valid.k_group,
              .panel_width = width,
              .k_align = 32,
              .tail = column_tail::zero_filled,
              .column_interleave = runs,
              .nibbles = desc.dst.nibbles,
              .scales = desc.dst.scales};
  for (std::optional<block_values>* values : {&desc.scales, &desc.zero_points}) {
    if (!*values || (*values)->ld == automatic) continue;
    (*values)->ld = rows_are_k(desc, **values) ? desc.n : desc.k;
  }
  return validate(desc);
}

// The same code, which takes the routes for large blocks from this many elements on.
shared_kernel blocking_from(dim elements, const shared_kernel& general) {
  shared_kernel routed;
  routed.general = general.general;
  routed.routes = general.routes;
  routed.routes.blocked_from = elements;
  routed.code = general.code;
  return routed;
}

}  // namespace

void check_general_kernel(const prepared_transform& prepared) {
  const shared_kernel direct = blocking_from(std::numeric_limits<dim>::max(), prepared.general());
  const shared_kernel blocked = blocking_from(0, prepared.general());
  const auto probe = [&](dim k, dim width, dim panels, dim src_ld_bytes = 0) {
    return matrix_check(probe_of(prepared.valid, k, width, panels, src_ld_bytes),
                        prepared.chosen.target);
  };
  const dim usual = direct.general.width;
  using enum store_hint;
  // 63 columns and 76 rows hold every half of a tile; the rows after them begin a group.
  for (const dim width : {usual != 0 ? usual : 64, dim{63}}) {
    // No call gives such a kernel a wider panel, part of which it would take for a whole one.
    if (direct.general.orders_columns() && width != usual) continue;
    for (const dim k : {77, 78, 79}) {
      // The reference takes most of the time, so only one matrix has a second panel.
      matrix_check matrix = probe(k, width, k == 77 ? 2 : 1);
      matrix.run_general(direct, {" with its shape at run time", 0, cached});
      matrix.run_general(blocked, {" on the route for larger matrices", 0, cached});
      matrix.run_general(blocked, {" with streaming stores", 0, streaming});
      if (k == 77) matrix.run_general(direct, {" from inside a group", 0, cached, 1});
    }
  }
  if (direct.routes.has_one_column)
    probe(124, 1, 1).run_general(direct, {" a column at a time", 0, cached});
  if (direct.routes.has_unaligned) {
    probe(least_aligned_lines * direct.routes.rows_multiple + 1, usual != 0 ? usual : 48, 2)
        .run_general(blocked, {" with streaming stores", 16, streaming});
  }
  if (direct.routes.has_staged)
    probe(77, 512, 1).run_general(blocked, {" with packed rows 2 KiB apart", 0, cached});
  if (!direct.routes.has_aliased) return;
  matrix_check aliased = probe(333, usual != 0 ? usual : 64, 2, 4096);
  for (const store_hint stores : {cached, streaming}) {
    aliased.run_general(blocked, {" with source rows 4 KiB apart", 0, stores});
  }
}

void check_own_matrix(const prepared_transform& prepared) {
  if (!prepared.specialised_code && !has_matrix_to_check(prepared.valid)) return;
  const transform_desc& desc = prepared.valid.desc;
  matrix_check matrix(prepared.valid, prepared.chosen.target);
  for (const std::size_t past_line_bytes : {0U, 1U}) {
    if (prepared.specialised_code) matrix.run_specialised(prepared, {"", past_line_bytes});
    matrix.run_general(prepared.general(), {" with its shape at run time", past_line_bytes});
    matrix.run_general(prepared.general(), {" in windows", past_line_bytes, store_hint::by_size,
                                            desc.k / 2, desc.n / 3});
  }
}

void check_scaled_kernel(const prepared_transform& prepared) {
  const valid_desc& valid = prepared.valid;
  if (valid.desc.k == 0) return;
  // No more than its own K, which may be all that a given scale covers.
  constexpr dim probe_rows = 173;
  const dim k = valid.desc.k == at_run_time ? probe_rows : std::min(valid.desc.k, probe_rows);
  const dim width = std::clamp<dim>(valid.desc.dst.panel_width, 16, 64);
  const valid_desc checked = has_matrix_to_check(valid) ? valid : probe_of(valid, k, width, 2, 0);
  matrix_check matrix(checked, prepared.chosen.target);
  for (const std::size_t past_line_bytes : {0U, 1U}) {
    matrix.run_with_scales(prepared, {"", past_line_bytes});
    matrix.run_with_scales(
        prepared, {" in windows with streaming stores", past_line_bytes, store_hint::streaming,
                   checked.desc.k / 2, checked.desc.n / 3});
  }
}

}  // namespace tilepack::packing
