#include "src/pack/scale_rules.hpp"

#include <algorithm>
#include <string>

#include "src/core/cache_lines.hpp"
#include "src/core/names.hpp"
#include "src/core/refuse.hpp"
#include "src/core/steps.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

void check_scale_fields(const packed_layout& layout, const group_scales& scales,
                        const char* owner) {
  const data_type_row& elements = checked_row(data_types, layout.type, owner, ".type");
  if (elements.bits > 8 || elements.code == encoding::power_of_two) {
    refuse(status::unsupported, owner, ".scales is set, but ", owner, ".type is ", elements.name,
           "; use s4, u4, s8, u8, f8_e4m3, f8_e5m2 or f4_e2m1");
  }
  const data_type_row& type = checked_row(data_types, scales.type, owner, ".scales.type");
  if (!type.is_wide_float() && type.code != encoding::power_of_two) {
    refuse(status::invalid_argument, owner, ".scales.type is ", type.name,
           ", but must be f32, f16, bf16 or f8_e8m0");
  }
  rules::check_dimension(scales.k, owner, ".scales.k");
  if (scales.k != automatic && (scales.k < 1 || scales.k % scale_rows_multiple != 0)) {
    refuse(status::invalid_argument, owner, ".scales.k is ", scales.k,
           ", but must be a positive multiple of ", scale_rows_multiple, ", or automatic");
  }
  if (scales.zero_points && !elements.is_integer()) {
    refuse(status::invalid_argument, owner, ".scales.zero_points is true, but ", owner, ".type is ",
           elements.name, ", which has its own zero; leave it false");
  }
}

bool holds_every_scale(data_type stored, data_type given) {
  if (stored == given || stored == data_type::f32) return true;
  if (given == data_type::f8_e4m3) return stored != data_type::f8_e8m0;
  return given == data_type::f8_e8m0 && stored == data_type::bf16;
}

// A given value must serve whole groups.
void check_given_rows(const transform_desc& desc, const block_values& given, dim group_rows,
                      const char* name) {
  const bool has_one_row = given.k == automatic || (desc.k != at_run_time && given.k >= desc.k);
  if (has_one_row || (group_rows != automatic && given.k % group_rows == 0)) return;
  const std::string rows = group_rows == automatic ? "automatic" : std::to_string(group_rows);
  refuse(status::invalid_argument, name, ".k is ", given.k, ", but dst.scales.k is ", rows.c_str(),
         " and a group has one value; make it a multiple of that, or make the groups as short");
}

void check_given_scales(const transform_desc& desc, const group_scales& stored) {
  const std::optional<block_values> given = scales_of_source(desc);
  if (!given) return;
  check_scales(desc, *given);
  check_given_rows(desc, *given, stored.k, desc.scales ? "scales" : "a GGUF block's scales");
  if (!holds_every_scale(stored.type, given->type)) {
    refuse(status::invalid_argument, "dst.scales.type is ", row_of(stored.type).name,
           desc.scales ? ", but scales.type is " : ", but the source's scales are ",
           row_of(given->type).name, ", whose values it cannot all hold; use that type or f32");
  }
  if (desc.gather != index_type::none && desc.src.order == source_order::k_by_n) {
    refuse(status::unsupported,
           "scales is set and rows of K are gathered, but the rows of a group ",
           "in dst must share one scale; leave gather none");
  }
}

void check_given_zero_points(const transform_desc& desc, const group_scales& stored) {
  if (!desc.zero_points) return;
  if (!desc.scales) {
    refuse(status::invalid_argument, "zero_points is set, but scales is not; give both, or ",
           "neither to have them found");
  }
  if (!stored.zero_points) {
    refuse(status::invalid_argument, "zero_points is set, but dst.scales.zero_points is false, so ",
           "they would be lost; set it");
  }
  check_zero_points(desc, *desc.zero_points);
  check_given_rows(desc, *desc.zero_points, stored.k, "zero_points");
  if (!row_of(desc.zero_points->type).is_integer()) {
    refuse(status::unsupported, "zero_points.type is ", row_of(desc.zero_points->type).name,
           ", but dst.scales holds whole numbers; use an integer type");
  }
}

conversion unpacking_conversion(const transform_desc& desc, const data_type_row& plain) {
  const std::string_view kind = find_row(transform_kinds, desc.kind)->name;
  if (desc.scales || desc.zero_points) {
    refuse(status::invalid_argument, "kind is ", kind, " and ",
           desc.scales ? "scales" : "zero_points",
           " is set, but dst holds its own; leave it unset, as inverse() does");
  }
  if (!plain.is_wide_float()) {
    refuse(status::invalid_argument, "kind is ", kind, " and src.type is ", plain.name,
           ", but a dst with scales unpacks to real values; use f32, f16 or bf16");
  }
  return conversion::dequantize;
}

// In elements.
dim panel_with_records(const geometry& m, rules::overflow_watch& size) {
  const dim record_bits = size.multiply(m.ld, 8 * m.record_column_bytes());
  return size.add(size.multiply(m.padded_k, m.ld),
                  size.multiply(m.scale_groups(), record_bits / m.packed_bits));
}

}  // namespace

void check_scaled_layout(const valid_desc& valid, const char* owner) {
  const packed_layout& layout = valid.desc.dst;
  const auto require = [&](bool holds, const char* field, auto value, auto wanted) {
    if (holds) return;
    refuse(status::unsupported, owner, field, " is ", value, ", but with ", owner,
           ".scales it must be ", wanted);
  };
  const dim word_rows = 8 * group_bytes / valid.packed_bits;
  require(valid.k_group == word_rows, ".k_group", valid.k_group, word_rows);
  require(layout.nibbles == nibble_order::low_first, ".nibbles", "high_first", "low_first");
  require(layout.k_block == automatic, ".k_block", layout.k_block, "automatic");
  require(layout.column_interleave == 1, ".column_interleave", layout.column_interleave, 1);
  require(layout.tail != column_tail::narrowed, ".tail", "narrowed", "untouched or zero_filled");
  require(valid.sums_at == sums_place::own_array, ".sums_at",
          find_row(sums_places, valid.sums_at)->name, "own_array");
  if (valid.desc.column_sums) {
    refuse(status::unsupported, "column_sums is true, but ", owner,
           ".scales is set, and elements of different scales have no sum; leave it false");
  }
}

conversion checked_scaled_conversion(const transform_desc& desc, const char* owner) {
  const group_scales stored = desc.dst.scales.value_or(group_scales{});
  check_scale_fields(desc.dst, stored, owner);
  const data_type_row& src = checked_row(data_types, desc.src.type, "src.type");
  const data_type_row& dst = row_of(desc.dst.type);
  if (desc.kind == transform_kind::convert_packed) {
    refuse(status::unsupported,
           "kind is convert_packed, but dst.scales is set; use pack or unpack");
  }
  if (desc.kind != transform_kind::pack) return unpacking_conversion(desc, src);
  check_given_scales(desc, stored);
  check_given_zero_points(desc, stored);
  if (src.is_wide_float()) return conversion::quantize;
  if (src.value == dst.value) return conversion::none;
  if (!src.is_integer() || !dst.is_integer() || src.bits != dst.bits) {
    refuse(status::unsupported, "src.type is ", src.name, ", but dst.type is ", dst.name,
           " with scales; that takes f32, f16, bf16, its own type, or an integer of its width");
  }
  if (dst.code == encoding::unsigned_integer && !stored.zero_points) {
    refuse(status::invalid_argument, "src.type is ", src.name, ", but dst.type is ", dst.name,
           ", which has no negative values without dst.scales.zero_points; set that");
  }
  return conversion::sign_flip;
}

void check_look_up(const transform_desc& desc) {
  const auto require = [](bool holds, const char* what) {
    if (!holds) refuse(status::invalid_argument, "kind is look_up, which needs ", what);
  };
  require(desc.dst.scales.has_value(), "dst.scales");
  require(desc.gather != index_type::none, "a gather of s32 or s64, for the type of its indices");
  require(desc.src.order == source_order::n_by_k, "a src.order of n_by_k: a row for each index");
  require(
      desc.dst.panel_width > 0 && (desc.dst.ld == automatic || desc.dst.ld >= desc.dst.panel_width),
      "a dst.panel_width, and a dst.ld that is automatic or no smaller, since n only counts the "
      "indices; resolve() the layout for the packed matrix");
}

void check_source_of_scales(const valid_desc& valid) {
  const transform_desc& desc = valid.desc;
  if (!desc.dst.scales || desc.kind != transform_kind::pack || scales_of_source(desc)) return;
  if (valid.converts != conversion::quantize) {
    refuse(status::invalid_argument, "dst.scales is set and src.type is ",
           row_of(desc.src.type).name, ", which is already quantized, but scales is not set; ",
           "describe the source's scales there");
  }
  if (row_of(desc.dst.type).code == encoding::unsigned_integer && !desc.dst.scales->zero_points) {
    refuse(status::invalid_argument, "dst.type is ", row_of(desc.dst.type).name,
           ", which cannot hold weights of both signs, as dst.scales.zero_points is false; set ",
           "that, or use a signed type");
  }
}

dim place_records(const group_scales& scales, geometry& m, rules::overflow_watch& size) {
  m.scale_rows =
      scales.k != automatic ? scales.k : round_up(std::max<dim>(m.k, 1), scale_rows_multiple);
  m.scale_type = scales.type;
  m.scale_bytes = row_of(scales.type).bits / 8;
  m.has_zero_points = scales.zero_points;
  const dim line_elements = 8 * cache_line_bytes / m.packed_bits;
  return size.add(panel_with_records(m, size), line_elements - 1) & -line_elements;
}

void check_room_for_records(const geometry& m, const char* owner) {
  rules::overflow_watch size;
  const dim needed = panel_with_records(m, size);
  rules::check_stride(m.panel_stride, owner, ".panel_stride");
  rules::check_size(size, size.multiply(m.panels(), std::max(needed, m.panel_stride)),
                    m.packed_bits, "k is ", m.k, ", n is ", m.n, ", ", owner, ".ld is ", m.ld,
                    " and ", owner, ".panel_stride is ", m.panel_stride);
  if (m.panel_stride < needed) {
    refuse(status::invalid_argument, owner, ".panel_stride is ", m.panel_stride,
           ", but a panel and its scales take the room of ", needed, " elements; use ", needed,
           " or more, or leave it automatic");
  }
  if (m.packed_bits == 4 && m.panel_stride % 2 != 0) {
    refuse(status::invalid_argument, owner, ".panel_stride is ", m.panel_stride,
           ", but then the scales of a 4-bit panel would end in mid-byte; it must be even");
  }
}

void check_whole_groups(const geometry& m, const region& window) {
  if (window.empty()) return;
  const auto check = [&](dim edge, const char* field) {
    if (edge % m.scale_rows == 0 || edge == m.k) return;
    refuse(status::invalid_argument, field, " is ", edge, ", but a scale group of ",
           std::min(m.scale_rows, m.k),
           " rows is packed whole; use a multiple of that, or the end");
  };
  check(window.k_begin, "window.k_begin");
  check(window.k_end, "window.k_end");
}

}  // namespace tilepack::packing
