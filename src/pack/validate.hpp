// The rules that hold for a descriptor before any call supplies a shape.
#pragma once

#include <tilepack/descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/pack/conversion.hpp"

namespace tilepack::packing {

// What messages call the two layouts. A product's B is one or the other.
struct layout_names {
  const char* plain = "src";
  const char* packed = "dst";
};

// A descriptor that keeps those rules, with the fields that no shape can change filled in.
struct valid_desc {
  transform_desc desc;
  sums_place sums_at;
  dim plain_bits;
  dim packed_bits;
  dim k_group;
  dim k_align;
  conversion converts;
  layout_names names;

  bool looks_up() const { return desc.kind == transform_kind::look_up; }
  bool unpacks() const { return desc.kind == transform_kind::unpack || looks_up(); }
  bool has_format() const { return desc.src.format != source_format::plain; }
  bool takes_group_indices() const {
    return desc.src.format == source_format::gptq || desc.src.format == source_format::gptq_v2;
  }
  bool has_nibbles() const { return plain_bits == 4 || packed_bits == 4; }
  bool gathers() const { return desc.gather != index_type::none; }
  bool finds_scales() const {
    return desc.dst.scales && !desc.scales && converts == conversion::quantize;
  }
  bool sums() const { return desc.column_sums && !unpacks(); }
  bool has_sums_array() const { return sums() && sums_at == sums_place::own_array; }
  data_type type_read() const { return unpacks() ? desc.dst.type : desc.src.type; }
  data_type type_written() const { return unpacks() ? desc.src.type : desc.dst.type; }
  dim index_bytes() const { return desc.gather == index_type::s32 ? 4 : 8; }
};

inline constexpr dim largest_column_interleave = 1024;

constexpr data_type plain_type(const transform_desc& desc) {
  return type_or(desc.src.type, data_type::f32);
}
constexpr data_type packed_type(const transform_desc& desc) {
  return type_or(desc.dst.type, plain_type(desc));
}
constexpr transform_desc with_named_types(transform_desc desc) {
  desc.dst.type = packed_type(desc);
  desc.src.type = plain_type(desc);
  return desc;
}

// Enough for arithmetic on the layout.
valid_desc validate(const transform_desc& given, layout_names names = {});

// Also refuses to write a matrix that its layout alone would misdescribe to a reader.
valid_desc validate_to_run(const transform_desc& desc);

// Whether panels or blocks overlap depends on the strides inside them. Where one of those comes
// with the call, this makes the outer ones automatic, so that the rest can be measured before.
valid_desc with_open_strides(valid_desc valid);

// The name of the first field that is `at_run_time`, or null.
const char* first_run_time_field(const transform_desc& desc);

// The name of the first field that needs a buffer besides the source and destination, or null.
const char* first_operand_field(const valid_desc& valid);

// For the calls that take only a source and a destination.
void check_no_operands(const valid_desc& valid);

// Refuses a descriptor with a field that is `at_run_time`.
geometry fixed_geometry(const valid_desc& valid);

}  // namespace tilepack::packing
