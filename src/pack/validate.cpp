#include "src/pack/validate.hpp"

#include "src/core/names.hpp"
#include "src/core/refuse.hpp"
#include "src/pack/measure.hpp"
#include "src/pack/operands.hpp"
#include "src/pack/scale_rules.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

constexpr dim largest_k_group = 16;

void check_enumerators(const transform_desc& desc, layout_names names) {
  checked_row(source_orders, desc.src.order, names.plain, ".order");
  checked_row(nibble_orders, desc.src.nibbles, names.plain, ".nibbles");
  checked_row(source_formats, desc.src.format, names.plain, ".format");
  checked_row(column_tails, desc.dst.tail, names.packed, ".tail");
  checked_row(block_tails, desc.dst.last_block, names.packed, ".last_block");
  checked_row(nibble_orders, desc.dst.nibbles, names.packed, ".nibbles");
  checked_row(sums_places, desc.dst.sums_at, names.packed, ".sums_at");
  checked_row(sums_places, desc.sums_at, "sums_at");
  checked_row(index_types, desc.gather, "gather");
  checked_row(transform_kinds, desc.kind, "kind");
}

std::string_view name_of(sums_place place) { return find_row(sums_places, place)->name; }

void check_sums(const transform_desc& desc) {
  if (!desc.column_sums && (desc.sums_factor != 1 || desc.sums_at != sums_place::own_array)) {
    refuse(status::invalid_argument, "sums_factor is ", desc.sums_factor, " and sums_at is ",
           name_of(desc.sums_at),
           ", but column_sums is false; set it, or leave them at 1 and own_array");
  }
  if (desc.column_sums && !is_byte_integer(desc.dst.type)) {
    refuse(status::unsupported, "column_sums is true, but dst.type is ", row_of(desc.dst.type).name,
           " and only s8 and u8 are summed; leave it false");
  }
}

sums_place checked_sums_place(const transform_desc& desc, const char* owner) {
  const bool is_asked = desc.sums_at != sums_place::own_array;
  const sums_place place = is_asked ? desc.sums_at : desc.dst.sums_at;
  if (place == sums_place::own_array) return place;
  const auto refuse_place = [&](auto... because) {
    refuse(status::invalid_argument, is_asked ? "" : owner,
           is_asked ? "sums_at is " : ".sums_at is ", name_of(place), ", but ", because...);
  };
  if (desc.dst.sums_at != sums_place::own_array && desc.dst.sums_at != place) {
    refuse_place("dst.sums_at is ", name_of(desc.dst.sums_at), "; name one place");
  }
  if (!is_byte_integer(desc.dst.type)) {
    refuse_place(owner, ".type is ", row_of(desc.dst.type).name,
                 " and only s8 and u8 are summed; use own_array");
  }
  if (place == sums_place::after_each_panel && desc.dst.k_block != automatic) {
    refuse_place("dst.k_block is ", desc.dst.k_block,
                 ", so a column has a panel in every block; use another place");
  }
  if (desc.kind == transform_kind::convert_packed) {
    refuse_place("kind is convert_packed, whose source has the offsets of dst; use own_array");
  }
  return place;
}

void check_packed_source(const transform_desc& desc) {
  if (desc.kind != transform_kind::convert_packed) return;
  if (desc.src.ld != automatic) {
    refuse(status::invalid_argument, "src.ld is ", desc.src.ld, ", but kind is convert_packed, ",
           "whose source has the strides of dst; leave it automatic");
  }
  if (desc.gather != index_type::none) {
    refuse(status::invalid_argument, "gather is ", find_row(index_types, desc.gather)->name,
           ", but kind is convert_packed, whose source has no plain rows; leave it none");
  }
}

void check_not_at_run_time(dim value, const char* owner, const char* field) {
  if (value != at_run_time) return;
  refuse(status::invalid_argument, owner, field,
         " is at_run_time, but only extents, ld and panel_stride can be");
}

dim checked_k_group(dim k_group, dim bits, const char* owner) {
  if (k_group == automatic) return 8 * group_bytes / bits;
  check_not_at_run_time(k_group, owner, ".k_group");
  if (k_group < 1 || k_group > largest_k_group || (k_group & (k_group - 1)) != 0) {
    refuse(status::invalid_argument, owner, ".k_group is ", k_group,
           ", but must be 1, 2, 4, 8 or 16, or automatic");
  }
  return k_group;
}

dim checked_k_align(dim k_align, dim k_group, const char* owner) {
  if (k_align == automatic) return k_group;
  check_not_at_run_time(k_align, owner, ".k_align");
  rules::check_dimension(k_align, owner, ".k_align");
  if (k_align < 1 || k_align % k_group != 0) {
    refuse(status::invalid_argument, owner, ".k_align is ", k_align,
           ", but must be a positive multiple of the k_group, ", k_group, ", or automatic");
  }
  return k_align;
}

void check_extent(dim extent, const char* field) {
  rules::check_dimension(extent, field);
  rules::check_not_negative(extent, field);
}

void check_panel_width(const transform_desc& desc, const char* owner) {
  const dim width = desc.dst.panel_width;
  check_not_at_run_time(width, owner, ".panel_width");
  rules::check_dimension(width, owner, ".panel_width");
  // A caller who writes N for the width is not wrong when N is 0.
  if (width >= 1 || width == automatic || (width == 0 && desc.n == 0)) return;
  refuse(status::invalid_argument, owner, ".panel_width is ", width,
         ", but must be 1 or more, or automatic");
}

void check_k_block(const packed_layout& dst, dim k_align, const char* owner) {
  check_not_at_run_time(dst.k_block, owner, ".k_block");
  check_not_at_run_time(dst.k_block_stride, owner, ".k_block_stride");
  if (dst.k_block == automatic) {
    if (dst.k_block_stride == automatic) return;
    refuse(status::invalid_argument, owner, ".k_block_stride is ", dst.k_block_stride,
           ", but there is no ", owner, ".k_block; set one, or leave the stride automatic");
  }
  rules::check_dimension(dst.k_block, owner, ".k_block");
  if (dst.k_block < 1 || dst.k_block % k_align != 0) {
    refuse(status::invalid_argument, owner, ".k_block is ", dst.k_block,
           ", but must be a positive multiple of the k_align, ", k_align, ", or automatic");
  }
}

void check_column_interleave(const packed_layout& dst, dim group_bits) {
  const dim runs = dst.column_interleave;
  if (runs == 1) return;
  const auto refuse_runs = [&](auto... because) {
    refuse(status::invalid_argument, "dst.column_interleave is ", runs, ", but ", because...);
  };
  if (runs < 1 || runs > largest_column_interleave) {
    refuse_runs("must be from 1 to ", largest_column_interleave);
  }
  if (dst.panel_width == automatic || dst.panel_width % runs != 0) {
    refuse_runs("dst.panel_width is ", dst.panel_width, "; give a width that it divides");
  }
  if (dst.tail == column_tail::narrowed) {
    refuse_runs("dst.tail is narrowed, and a narrowed panel has no room for its runs");
  }
  if (group_bits == 4) refuse_runs("each run would write half of a byte; use a larger k_group");
}

void check_shape(const valid_desc& valid, dim k, dim n) {
  measure_operands(valid, measure(valid, {.k = k, .n = n}));
}

bool takes_shape(const valid_desc& valid, dim k, dim n) try {
  check_shape(valid, k, n);
  return true;
} catch (const error&) {
  return false;
}

// What fails for the smallest matrices that a call could name fails for all of them.
void check_smallest_shape(const valid_desc& valid) {
  const valid_desc smallest = with_open_strides(valid);
  if (valid.has_format()) {
    const run_time_shape least = least_shape_of_format(valid);
    return check_shape(smallest, least.k, least.n);
  }
  if (row_of(smallest.type_written()).bits != 4 && smallest.packed_bits != 4) {
    return check_shape(smallest, 1, 1);
  }
  // One 4-bit element may end in mid-byte where two do not, and two may overlap where one does not.
  try {
    check_shape(smallest, 2, 2);
  } catch (const error&) {
    const auto takes = [&](dim k, dim n) { return takes_shape(smallest, k, n); };
    if (!takes(1, 1) && !takes(1, 2) && !takes(2, 1)) throw;
  }
}

}  // namespace

valid_desc validate(const transform_desc& given, layout_names names) {
  valid_desc valid{};
  valid.names = names;
  const transform_desc& desc = valid.desc = with_named_types(given);
  check_enumerators(desc, names);
  if (valid.has_format()) check_source_format(desc);
  if (valid.looks_up()) check_look_up(desc);
  valid.converts =
      desc.dst.scales ? checked_scaled_conversion(desc, names.packed) : checked_conversion(desc);
  valid.plain_bits = row_of(desc.src.type).bits;
  valid.packed_bits = row_of(desc.dst.type).bits;
  check_sums(desc);
  valid.sums_at = checked_sums_place(desc, names.packed);
  check_packed_source(desc);
  check_extent(desc.k, "k");
  check_extent(desc.n, "n");
  check_panel_width(desc, names.packed);
  valid.k_group = checked_k_group(desc.dst.k_group, valid.packed_bits, names.packed);
  valid.k_align = checked_k_align(desc.dst.k_align, valid.k_group, names.packed);
  if (desc.dst.scales) check_scaled_layout(valid, names.packed);
  check_k_block(desc.dst, valid.k_align, names.packed);
  check_column_interleave(desc.dst, valid.k_group * valid.packed_bits);
  check_smallest_shape(valid);
  return valid;
}

valid_desc validate_to_run(const transform_desc& desc) {
  const valid_desc valid = validate(desc);
  check_source_of_scales(valid);
  if (valid.sums_at != desc.dst.sums_at) {
    refuse(status::invalid_argument, "sums_at is ", name_of(valid.sums_at),
           ", but dst.sums_at is own_array, so a reader of that layout would take sums for ",
           "elements; set dst.sums_at, or set dst to what resolve() gives");
  }
  if (valid.sums_at != sums_place::own_array && !desc.column_sums && !valid.unpacks()) {
    refuse(status::invalid_argument, "dst.sums_at is ", name_of(valid.sums_at),
           ", but column_sums is false, so those sums would not be written; set it");
  }
  return valid;
}

valid_desc with_open_strides(valid_desc valid) {
  packed_layout& dst = valid.desc.dst;
  if (dst.ld == at_run_time || dst.panel_stride == at_run_time) dst.k_block_stride = automatic;
  if (dst.ld == at_run_time && dst.panel_stride >= 0) dst.panel_stride = automatic;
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

const char* first_operand_field(const valid_desc& valid) {
  if (valid.has_sums_array()) return "column_sums";
  if (valid.desc.scales) return "scales";
  if (valid.desc.zero_points) return "zero_points";
  return valid.gathers() ? "gather" : nullptr;
}

void check_no_operands(const valid_desc& valid) {
  if (const char* field = first_operand_field(valid)) {
    refuse(status::invalid_argument, field, valid.has_sums_array() ? " is true" : " is set",
           ", but this call has no pointer for that; use the form that takes transform_args");
  }
}

geometry fixed_geometry(const valid_desc& valid) {
  if (const char* field = first_run_time_field(valid.desc)) {
    refuse(status::invalid_argument, field,
           " is at_run_time, but this call takes no shape; use the form that takes "
           "transform_args, or fix the field with with_shape()");
  }
  return measure(valid, {});
}

}  // namespace tilepack::packing
