#include "src/pack/plan/quick_cut.hpp"

#include <algorithm>
#include <bit>

namespace tilepack::packing {
namespace {

bool is_power_of_two(dim value) { return std::has_single_bit(static_cast<std::uint64_t>(value)); }

// One value, or a dense array with one for each row or each column.
bool is_vector(const std::optional<block_values>& values) {
  if (!values) return true;
  const bool has_one_axis = values->k == automatic || values->n == automatic;
  return has_one_axis && values->k <= 1 && values->n <= 1 && values->ld == automatic &&
         row_of(values->type).bits >= 8;
}

}  // namespace

std::optional<quick_cut> quick_cut::of(const valid_desc& valid, const general_kernel& kernel,
                                       const routing& routes) {
  const transform_desc& desc = valid.desc;
  const bool has_plain_operands = is_vector(desc.scales) && is_vector(desc.zero_points) &&
                                  valid.sums_at == sums_place::own_array;
  if (!kernel.key.completes_groups || valid.plain_bits < 8 || desc.dst.k_block != automatic ||
      !has_plain_operands || !is_power_of_two(valid.k_align) ||
      desc.dst.panel_width >= dim{1} << extent_bits) {
    return std::nullopt;
  }
  return quick_cut(valid, kernel, routes);
}

quick_cut::quick_cut(const valid_desc& valid, const general_kernel& kernel, const routing& routes)
    : k_(valid.desc.k),
      n_(valid.desc.n),
      src_ld_(valid.desc.src.ld),
      ld_(valid.desc.dst.ld),
      panel_stride_(valid.desc.dst.panel_stride),
      most_elements_(routes.blocked_from),
      width_(std::max<dim>(valid.desc.dst.panel_width, 0)),
      group_(valid.k_group),
      k_align_mask_(valid.k_align - 1),
      src_bytes_(valid.plain_bits / 8),
      dst_bytes_(valid.packed_bits / 8),
      group_bytes_(group_ * dst_bytes_),
      column_lines_mask_(valid.gathers() ? 0 : -1),
      usual_columns_(kernel.usual_columns),
      width_shift_(is_power_of_two(width_) ? std::countr_zero(static_cast<std::uint64_t>(width_))
                                           : -1),
      tail_(valid.desc.dst.tail),
      rows_are_k_(valid.desc.src.order == source_order::k_by_n) {
  for (std::size_t buffer = role::sums; buffer < role::count; ++buffer) {
    const std::optional<buffer_form>& form = kernel.key.forms.at(buffer);
    if (!form) continue;
    // Only gathered vectors have lines, of one value each, and their indices move for them.
    operands_.at(buffer) = {form->lines_move ? form->units(1) : 0,
                            form->lines_are_columns ? 0 : form->units(form->step)};
  }
}

}  // namespace tilepack::packing
