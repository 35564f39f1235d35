#include "src/pack/plan/kernel_key.hpp"

#include <algorithm>

#include "src/cpu/host.hpp"
#include "src/pack/operands.hpp"

namespace tilepack::packing {
namespace {

// Types that are only moved share their kernels, so the first type of each width stands for all.
data_type kernel_type(const valid_desc& valid, data_type type) {
  if (goes_through_f32(valid.converts) || valid.sums()) return type;
  const auto same_width = [&](const auto& row) { return row.bits == row_of(type).bits; };
  return std::find_if(data_types.begin(), data_types.end(), same_width)->value;
}

buffer_form typed(buffer_form form, data_type type, nibble_order nibbles) {
  form.type = type;
  form.high_nibble_first = form.bits() == 4 && nibbles == nibble_order::high_first;
  return form;
}

buffer_form for_reading(buffer_form form) {
  form.in_nibbles = form.bits() == 4;
  return form;
}

// Of the scales or the zero points.
buffer_form form_of_values(const valid_desc& valid, const block_values& values) {
  const bool by_k = rows_are_k(valid.desc, values);
  const dim line_extent = by_k ? values.k : values.n;
  const dim step_extent = by_k ? values.n : values.k;
  buffer_form form{.type = values.type, .lines_are_columns = !by_k};
  if (!valid.gathers() && step_extent == automatic && values.ld == automatic) {
    // Rows of one value each are better read as one row.
    form.lines_are_columns = by_k;
    form.step = line_extent == 1 ? 1 : 0;
    form.lines_move = false;
  } else {
    // Blocks are cut wherever values that several elements share change.
    form.step = step_extent == 1 ? 1 : 0;
    form.lines_move = valid.gathers() ? line_extent != automatic : line_extent == 1;
    if (valid.gathers() && form.lines_move) form.gathered_rows = line_extent;
  }
  return for_reading(form);
}

// With bands a kernel follows a column of `n_by_k` past the edges of its scales. A block for each
// scale would make it leave the column after a few rows.
dim band_rows_of(const valid_desc& valid) {
  const transform_desc& desc = valid.desc;
  const bool packs_columns =
      desc.kind == transform_kind::pack && desc.src.order == source_order::n_by_k;
  if (!packs_columns && !valid.unpacks()) return 0;
  dim rows = 0;
  for (const auto& values : {desc.scales, desc.zero_points}) {
    if (!values || values->k <= 1) continue;
    if (rows != 0 && rows != values->k) return 0;
    rows = values->k;
  }
  return rows % valid.k_group == 0 ? rows : 0;
}

}  // namespace

kernel_key key_of(const valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  const bool by_columns = desc.src.order == source_order::n_by_k;
  const buffer_form grouped{.group = valid.k_group,
                            .step = valid.k_group * desc.dst.column_interleave};
  const buffer_form ungrouped{.lines_are_columns = by_columns,
                              .gathered_rows = valid.gathers() ? 1 : 0};
  const buffer_form plain = typed(desc.kind == transform_kind::convert_packed ? grouped : ungrouped,
                                  kernel_type(valid, desc.src.type), desc.src.nibbles);
  const buffer_form packed = typed(grouped, kernel_type(valid, desc.dst.type), desc.dst.nibbles);

  kernel_key key{.target = target, .converts = valid.converts, .kind = desc.kind};
  key.forms[role::source] = for_reading(valid.unpacks() ? packed : plain);
  key.forms[role::destination] = valid.unpacks() ? plain : packed;
  if (valid.sums()) {
    key.forms[role::sums] = buffer_form{.type = data_type::s32, .lines_move = false};
    key.sums_factor = desc.sums_factor;
  }
  if (desc.scales) key.forms[role::scales] = form_of_values(valid, *desc.scales);
  if (desc.zero_points) key.forms[role::zero_points] = form_of_values(valid, *desc.zero_points);
  if (valid.gathers()) {
    key.forms[role::indices] = buffer_form{.type = data_type::s32,
                                           .lines_are_columns = !by_columns,
                                           .step = valid.index_bytes() / 4,
                                           .lines_move = false};
  }
  // Eight 4-bit rows could end in seven ways, which is too much code.
  key.completes_groups =
      desc.kind == transform_kind::pack && packed.lies_across() && packed.bits() > 4;
  key.band_rows = band_rows_of(valid);
  key.shuffles_are_cheap = target >= isa::avx512 && cpu::host().maker == cpu::vendor::amd;
  return key;
}

kernel_key for_whole_tiles(const general_kernel& kernel) {
  kernel_key key = kernel.key;
  if (auto& source = key.forms[role::source]) source->in_nibbles = false;
  if (auto& packed = key.forms.at(key.packed_role()); packed && kernel.orders_columns())
    packed->step = packed->group;
  return key;
}

kernel_key within_group(kernel_key key) {
  for (const std::size_t side : {role::source, role::destination}) {
    std::optional<buffer_form>& form = key.forms.at(side);
    if (!form || form->group == 1) continue;
    form->lines_are_columns = true;
    form->group = form->step = 1;
  }
  key.completes_groups = false;
  return key;
}

}  // namespace tilepack::packing
