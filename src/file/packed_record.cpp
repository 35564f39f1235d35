#include "src/file/packed_record.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <tilepack/tilepack.hpp>

#include "src/file/json_fields.hpp"
#include "src/file/message.hpp"
#include "src/file/safetensors.hpp"
#include "src/file/strict_json.hpp"

namespace tilepack::file {
namespace {

using nlohmann::json;

json layout_fields(const packed_layout& layout) {
  json fields = {{"type", to_string(layout.type)},      {"k_group", layout.k_group},
                 {"panel_width", layout.panel_width},   {"ld", layout.ld},
                 {"panel_stride", layout.panel_stride}, {"k_align", layout.k_align},
                 {"tail", to_string(layout.tail)}};
  if (layout.k_block != automatic) {
    fields["k_block"] = layout.k_block;
    fields["k_block_stride"] = layout.k_block_stride;
    fields["last_block"] = to_string(layout.last_block);
  }
  if (layout.column_interleave != 1) fields["column_interleave"] = layout.column_interleave;
  if (layout.scales) {
    fields["scales"] = {{"k", layout.scales->k},
                        {"type", to_string(layout.scales->type)},
                        {"zero_points", layout.scales->zero_points}};
  }
  return fields;
}

json record_fields(const packed_record& record) {
  json fields = {{"dtype", record.type.name},
                 {"shape", record.shape},
                 {"order", to_string(record.packing.src.order)},
                 {"layout", layout_fields(record.packing.dst)}};
  if (!record.quant_method.empty()) fields["quant_method"] = record.quant_method;
  return fields;
}

// Below 1 lie the numbers that mean something else to the library.
bool is_extent(std::uint64_t value) {
  return value >= 1 && value <= std::uint64_t{std::numeric_limits<dim>::max()};
}

dim parse_extent(const json& object, const char* name) {
  const json& value = field(object, name);
  if (!value.is_number_unsigned() || !is_extent(value.get<std::uint64_t>())) {
    fail(name, " is ", describe(value), "; it must be an integer from 1 to 2^63 - 1");
  }
  return value.get<dim>();
}

template <typename Value>
Value parse_name(const json& object, const char* name, Value (*parse)(std::string_view)) {
  return parse(parse_text(object, name));
}

group_scales parse_scales(const json& fields) {
  const json& flag = field(fields, "zero_points");
  if (!flag.is_boolean()) fail("zero_points is ", describe(flag), "; it must be true or false");
  return {parse_extent(fields, "k"), parse_name(fields, "type", parse_data_type), flag.get<bool>()};
}

packed_layout parse_layout(const json& fields) {
  if (!fields.is_object()) fail("layout is ", describe(fields), "; it must be an object");
  packed_layout layout{.type = parse_name(fields, "type", parse_data_type),
                       .k_group = parse_extent(fields, "k_group"),
                       .panel_width = parse_extent(fields, "panel_width"),
                       .ld = parse_extent(fields, "ld"),
                       .panel_stride = parse_extent(fields, "panel_stride"),
                       .k_align = parse_extent(fields, "k_align"),
                       .tail = parse_name(fields, "tail", parse_column_tail)};
  if (fields.contains("k_block")) {
    layout.k_block = parse_extent(fields, "k_block");
    layout.k_block_stride = parse_extent(fields, "k_block_stride");
    layout.last_block = parse_name(fields, "last_block", parse_block_tail);
  }
  if (fields.contains("column_interleave")) {
    layout.column_interleave = parse_extent(fields, "column_interleave");
  }
  if (fields.contains("scales")) layout.scales = parse_scales(fields.at("scales"));
  return layout;
}

void check_no_other_field(const json& given, const json& known) {
  for (const auto& [name, value] : given.items()) {
    if (!known.contains(name)) {
      fail("it has the field ", quote(name), ", which this release does not write there");
    }
  }
}

}  // namespace

packed_record make_record(const dtype& type, const std::vector<std::uint64_t>& shape,
                          source_order order, const packed_layout& layout) {
  const auto rows = static_cast<dim>(shape[shape.size() - 2]);
  const auto columns = static_cast<dim>(shape.back());
  const bool rows_are_k = order == source_order::k_by_n;
  transform_desc desc{rows_are_k ? rows : columns,
                      rows_are_k ? columns : rows,
                      {type.holds.value_or(data_type{}), order},
                      layout};
  if (layout.scales && !type.is_wide_float()) desc.scales = block_values{layout.scales->type};
  desc.dst = resolve(desc);
  return {type, shape, desc};
}

// The format allows no holes, so the padding that aligns the next tensor is part of this one.
std::uint64_t packed_record::matrix_bytes() const {
  const std::size_t lines =
      (transform::padded_bytes(packing) + data_alignment_bytes - 1) / data_alignment_bytes;
  return lines * data_alignment_bytes;
}

std::uint64_t packed_record::stored_bytes() const {
  std::uint64_t bytes = 0;
  if (__builtin_mul_overflow(matrices(), matrix_bytes(), &bytes)) {
    fail("the size of ", matrices(), " matrices overflows 64 bits");
  }
  return bytes;
}

int format_needed(const packed_record& record) {
  const packed_layout& layout = record.packing.dst;
  if (layout.scales || record.shape.size() == 3 || !record.quant_method.empty()) return 3;
  const bool is_plain = layout.type == record.packing.src.type && layout.k_block == automatic &&
                        layout.column_interleave == 1;
  return is_plain ? 1 : 2;
}

std::string serialize_record(const packed_record& record) { return record_fields(record).dump(); }

packed_record parse_record(std::string_view text) {
  const json fields = parse_strict_json(text, "it");
  if (!fields.is_object()) fail("it is ", describe(fields), "; it must be an object");
  const dtype type = parse_dtype(field(fields, "dtype"));
  if (!type.packs()) fail("dtype is ", quote(type.name), ", which is never packed");
  const std::vector<std::uint64_t> shape = parse_numbers(fields, "shape");
  if (shape.size() < 2 || shape.size() > 3 || !std::all_of(shape.begin(), shape.end(), is_extent)) {
    fail("shape must have two or three numbers from 1 to 2^63 - 1");
  }
  const source_order order = parse_name(fields, "order", parse_source_order);
  packed_record record = make_record(type, shape, order, parse_layout(field(fields, "layout")));
  if (record.packing.src.type != record.packing.dst.type && !type.converts()) {
    fail("its type is ", record.packing.dst.type, ", but ", type.name, " is never converted");
  }
  if (record.packing.scales && !type.converts()) {
    fail("it has scales, but dtype is ", type.name, "; it must be a float type");
  }
  if (fields.contains("quant_method")) record.quant_method = parse_text(fields, "quant_method");

  const json known = record_fields(record);
  check_no_other_field(fields, known);
  const json& layout = fields.at("layout");
  check_no_other_field(layout, known.at("layout"));
  if (layout.contains("scales")) {
    check_no_other_field(layout.at("scales"), known.at("layout").at("scales"));
  }
  return record;
}

}  // namespace tilepack::file
