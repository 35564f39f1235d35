#include "src/pack/conversion.hpp"

#include "src/core/names.hpp"
#include "src/core/refuse.hpp"

namespace tilepack::packing {
namespace {

bool is_only_moved(data_type type) { return type == data_type::s32 || type == data_type::f8_e8m0; }

bool computes(const data_type_row& src, const data_type_row& dst) {
  if (is_only_moved(src.value) || is_only_moved(dst.value)) return false;
  return src.is_wide_float() || dst.is_wide_float() ||
         (src.bits == 4 && dst.value == data_type::s8);
}

void check_block_extent(dim extent, const char* owner, const char* field, bool shares_bytes) {
  if (extent == automatic) return;
  if (extent < 1) {
    refuse(status::invalid_argument, owner, field, " is ", extent,
           ", but must be 1 or more, or automatic");
  }
  if (shares_bytes && extent > 1 && extent % 2 != 0) {
    refuse(status::unsupported, owner, field, " is ", extent, ", but dst.type has 4 bits and a ",
           "block may not end in mid-byte; use 1 or an even extent");
  }
}

void check_blocks(const transform_desc& desc, const block_values& values, const char* owner) {
  const bool has_nibbles = row_of(desc.dst.type).bits == 4;
  check_block_extent(values.k, owner, ".k", has_nibbles && desc.dst.k_group != 1);
  check_block_extent(values.n, owner, ".n", has_nibbles && desc.dst.k_group == 1);
  if (values.ld < 0 && values.ld != automatic) {
    refuse(status::invalid_argument, owner, ".ld is ", values.ld,
           ", but must be 0 or more, or automatic");
  }
  if (values.transposed && desc.gather != index_type::none) {
    refuse(status::unsupported, owner, ".transposed is true, but with gather the array has a row ",
           "for each of the source's; leave it false");
  }
}

void check_lossless(const transform_desc& desc, conversion packing) {
  if (desc.scales || desc.zero_points) {
    refuse(status::invalid_argument, "kind is unpack, but ", desc.scales ? "scales" : "zero_points",
           " is set, and its rounding cannot be undone; unpack the stored type without it");
  }
  const data_type_row& plain = row_of(desc.src.type);
  const data_type_row& packed = row_of(desc.dst.type);
  const bool widens = packed.bits > plain.bits && (plain.is_integer() || !packed.is_integer());
  if (widens || !goes_through_f32(packing)) return;
  refuse(status::invalid_argument, "kind is unpack, but src.type is ", plain.name,
         " and dst.type is ", packed.name, ", which rounds it; unpack with src.type ", packed.name);
}

conversion packing_conversion(const transform_desc& desc) {
  const data_type_row& src = checked_row(data_types, desc.src.type, "src.type");
  const data_type_row& dst = checked_row(data_types, desc.dst.type, "dst.type");
  const bool is_scaled = desc.scales || desc.zero_points;
  if (is_scaled && !computes(src, dst)) {
    refuse(status::unsupported, desc.scales ? "scales" : "zero_points", " is set, but src.type is ",
           src.name, " and dst.type is ", dst.name, "; that needs f32, f16 or bf16 on one side ",
           "and neither s32 nor f8_e8m0 on the other, or a 4-bit type that becomes s8");
  }
  if (desc.scales) check_scales(desc, *desc.scales);
  if (desc.zero_points) check_zero_points(desc, *desc.zero_points);

  if (src.value == dst.value && !is_scaled) return conversion::none;
  if (is_byte_integer(src.value) && is_byte_integer(dst.value)) return conversion::sign_flip;
  if (!computes(src, dst)) {
    refuse(status::unsupported, "dst.type is ", dst.name, ", but src.type is ", src.name,
           ", which does not convert to it; s32 and f8_e8m0 never convert, and other pairs need ",
           "f32, f16 or bf16 on one side, except 4-bit to s8 and between s8 and u8");
  }
  return src.is_wide_float() && dst.bits <= 8 ? conversion::quantize : conversion::dequantize;
}

}  // namespace

void check_scales(const transform_desc& desc, const block_values& scales) {
  const data_type_row& type = checked_row(data_types, scales.type, "scales.type");
  if (!type.is_wide_float() && type.value != data_type::f8_e8m0 &&
      type.value != data_type::f8_e4m3) {
    refuse(status::invalid_argument, "scales.type is ", type.name,
           ", but must be f32, f16, bf16, f8_e8m0 or f8_e4m3");
  }
  check_blocks(desc, scales, "scales");
}

void check_zero_points(const transform_desc& desc, const block_values& zero_points) {
  const data_type_row& type = checked_row(data_types, zero_points.type, "zero_points.type");
  if (!type.is_wide_float() && !type.is_integer()) {
    refuse(status::invalid_argument, "zero_points.type is ", type.name,
           ", but must be f32, f16, bf16 or an integer type");
  }
  const data_type_row& dst = row_of(desc.dst.type);
  if (!dst.is_wide_float() && !dst.is_integer()) {
    refuse(status::invalid_argument, "zero_points is set, but dst.type is ", dst.name,
           ", which has its own zero; use scales alone");
  }
  check_blocks(desc, zero_points, "zero_points");
}

conversion checked_conversion(const transform_desc& desc) {
  const conversion packing = packing_conversion(desc);
  if (desc.kind == transform_kind::unpack) check_lossless(desc, packing);
  // It serves for unpacking too: without scales or zero points, both ways through f32 are the same.
  return packing;
}

}  // namespace tilepack::packing
