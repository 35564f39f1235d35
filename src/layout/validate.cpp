#include "src/layout/validate.hpp"

#include "src/layout/measure.hpp"
#include "src/layout/names.hpp"
#include "src/layout/refuse.hpp"

namespace tilepack::layout {
namespace {

constexpr dim largest_k_group = 16;

dim checked_element_bytes(const transform_desc& desc) {
  const data_type_row& src = checked_row(data_types, desc.src.type, "src.type");
  const data_type_row& dst = checked_row(data_types, desc.dst.type, "dst.type");
  if (src.bits < 8) {
    refuse(status::unsupported, "src.type is ", src.name,
           ", but 4-bit types are not supported; use an 8-, 16- or 32-bit type");
  }
  if (src.value != dst.value) {
    refuse(status::unsupported, "dst.type is ", dst.name, ", but src.type is ", src.name,
           " and conversions are not supported; use the same type for both");
  }
  return src.bits / 8;
}

void check_summable(const transform_desc& desc) {
  const data_type type = desc.dst.type;
  if (!desc.column_sums || type == data_type::s8 || type == data_type::u8) return;
  refuse(status::unsupported, "column_sums is true, but dst.type is ",
         find_row(data_types, type)->name, " and only s8 and u8 are summed; leave it false");
}

void check_not_at_run_time(dim value, const char* field) {
  if (value != at_run_time) return;
  refuse(status::invalid_argument, field,
         " is at_run_time, but only k, n, src.ld, dst.ld and dst.panel_stride can be");
}

dim checked_k_group(const packed_layout& dst, dim element_bytes) {
  const dim vnni_group = group_bytes / element_bytes;
  if (dst.k_group == automatic || dst.k_group == vnni_group) return vnni_group;
  check_not_at_run_time(dst.k_group, "dst.k_group");
  if (dst.k_group < 1 || dst.k_group > largest_k_group || (dst.k_group & (dst.k_group - 1)) != 0) {
    refuse(status::invalid_argument, "dst.k_group is ", dst.k_group,
           ", but must be 1, 2, 4, 8 or 16, or automatic");
  }
  refuse(status::unsupported, "dst.k_group is ", dst.k_group,
         ", but only groups that fill 32 bits are supported; use ", vnni_group, " for ",
         find_row(data_types, dst.type)->name, ", or leave it automatic");
}

dim checked_k_align(dim k_align, dim k_group) {
  if (k_align == automatic) return k_group;
  check_not_at_run_time(k_align, "dst.k_align");
  if (k_align < 1 || k_align % k_group != 0) {
    refuse(status::invalid_argument, "dst.k_align is ", k_align,
           ", but must be a positive multiple of the k_group, ", k_group, ", or automatic");
  }
  return k_align;
}

void check_extent(dim extent, const char* field) {
  if (extent >= 0 || extent == at_run_time) return;
  refuse(status::invalid_argument, field, " is ", extent,
         ", but must be 0 or more, or at_run_time");
}

void check_panel_width(const transform_desc& desc) {
  const dim width = desc.dst.panel_width;
  check_not_at_run_time(width, "dst.panel_width");
  // A caller who writes N for the width is not wrong when N is 0.
  if (width >= 1 || width == automatic || (width == 0 && desc.n == 0)) return;
  refuse(status::invalid_argument, "dst.panel_width is ", width,
         ", but must be 1 or more, or automatic");
}

// What fails for the smallest matrix that a call could name fails for all of them.
void check_smallest_shape(valid_desc smallest) {
  transform_desc& desc = smallest.desc;
  // Whether panels overlap depends on `ld`.
  if (desc.dst.ld == at_run_time && desc.dst.panel_stride >= 0) desc.dst.panel_stride = automatic;
  measure(smallest, {.k = 1, .n = 1});
}

}  // namespace

valid_desc validate(const transform_desc& desc) {
  const dim element_bytes = checked_element_bytes(desc);
  checked_row(source_orders, desc.src.order, "src.order");
  checked_row(column_tails, desc.dst.tail, "dst.tail");
  check_summable(desc);
  check_extent(desc.k, "k");
  check_extent(desc.n, "n");
  check_panel_width(desc);
  const dim k_group = checked_k_group(desc.dst, element_bytes);
  const valid_desc valid{desc, element_bytes, k_group, checked_k_align(desc.dst.k_align, k_group)};
  check_smallest_shape(valid);
  return valid;
}

const char* first_run_time_field(const transform_desc& desc) {
  if (desc.k == at_run_time) return "k";
  if (desc.n == at_run_time) return "n";
  if (desc.src.ld == at_run_time) return "src.ld";
  if (desc.dst.ld == at_run_time) return "dst.ld";
  if (desc.dst.panel_stride == at_run_time) return "dst.panel_stride";
  return nullptr;
}

void check_no_column_sums(const transform_desc& desc) {
  if (!desc.column_sums) return;
  refuse(status::invalid_argument,
         "column_sums is true, but this call has nowhere to put them; use the form that takes a "
         "column_sums pointer, as transform_args does");
}

geometry fixed_geometry(const transform_desc& desc) {
  const valid_desc valid = validate(desc);
  if (const char* field = first_run_time_field(desc)) {
    refuse(status::invalid_argument, field,
           " is at_run_time, but this call takes no shape; use the form that takes "
           "transform_args, or fix the field with with_shape()");
  }
  return measure(valid, {});
}

}  // namespace tilepack::layout
