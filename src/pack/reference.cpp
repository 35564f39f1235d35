#include "src/pack/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tilepack/reference.hpp>

#include "src/core/elements.hpp"
#include "src/pack/buffers.hpp"
#include "src/pack/records.hpp"
#include "src/pack/scale_choice.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {
namespace {

using packing::conversion;

// One element of the matrix. `row` and `column` are its place in the plain buffer, after gathering.
class plain_element {
 public:
  plain_element(const packing::valid_desc& valid, const packing::call& asked,
                const transform_args& args, dim k, dim n)
      : valid_(valid), asked_(asked), args_(args), row_(k), column_(n) {
    if (!valid.gathers() || valid.looks_up()) return;
    dim& gathered = asked.matrix.order == source_order::k_by_n ? row_ : column_;
    gathered = packing::index_at(valid, args.indices, gathered);
  }

  dim plain_offset() const { return asked_.matrix.source_offset(row_, column_); }

  std::uint32_t converted(std::uint32_t code) const {
    if (valid_.converts == conversion::none) return code;
    if (valid_.converts == conversion::sign_flip)
      return code ^ row_of(valid_.type_read()).sign_bit();
    return encode(row_of(valid_.type_written()), scaled(decode(row_of(valid_.type_read()), code)));
  }

 private:
  float value_of(const block_values& array, const packing::value_grid& grid,
                 const void* values) const {
    return decode(row_of(array.type), load_code(values, grid.offset(row_, column_), grid.bits));
  }

  float scaled(float x) const {
    const transform_desc& desc = valid_.desc;
    if (!desc.scales && !desc.zero_points) return x;
    const float scale = desc.scales ? value_of(*desc.scales, asked_.grids.scales, args_.scales) : 1;
    const float zero_point =
        desc.zero_points ? value_of(*desc.zero_points, asked_.grids.zero_points, args_.zero_points)
                         : 0;
    if (valid_.converts == conversion::dequantize) {
      x = (x - zero_point) * scale;
    } else if (const data_type_row& type = row_of(desc.dst.type); type.is_integer()) {
      x = std::nearbyint(x / scale) + zero_point;
    } else {
      const float largest = decode(type, type.largest_code());
      x = std::clamp(x / scale, -largest, largest);
    }
    return std::isnan(x) ? NAN : x;
  }

  const packing::valid_desc& valid_;
  const packing::call& asked_;
  const transform_args& args_;
  dim row_;
  dim column_;
};

void add_to_sum(const transform_desc& desc, void* sums, dim offset_bytes, std::uint32_t code) {
  const std::uint32_t value = desc.dst.type == data_type::s8 ? (code ^ 0x80) - 0x80 : code;
  std::byte* place = static_cast<std::byte*>(sums) + offset_bytes;
  std::uint32_t sum = 0;  // unsigned, so that it wraps
  std::memcpy(&sum, place, sizeof sum);
  sum += value * static_cast<std::uint32_t>(desc.sums_factor);
  std::memcpy(place, &sum, sizeof sum);
}

void pack_element(const packing::valid_desc& valid, const packing::call& asked,
                  const transform_args& args, dim k, dim n) {
  const transform_desc& desc = valid.desc;
  const geometry& m = asked.matrix;
  const dim packed_offset = m.packed_offset(k, n);
  if (k >= m.k || n >= m.n)
    return store_code(args.dst, packed_offset, m.packed_bits, desc.dst.nibbles, 0);

  if (valid.finds_scales()) return;  // its group wrote it
  const plain_element at(valid, asked, args, k, n);
  if (valid.unpacks() && desc.dst.scales) {
    const dim column = valid.looks_up() ? packing::index_at(valid, args.indices, n) : n;
    const auto x = static_cast<float>(real_value(m, desc.dst.type, args.src, k, column));
    return store_code(args.dst, at.plain_offset(), m.plain_bits, desc.src.nibbles,
                      encode(row_of(desc.src.type), std::isnan(x) ? NAN : x));
  }
  if (valid.unpacks()) {
    const std::uint32_t code = load_code(args.src, packed_offset, m.packed_bits, desc.dst.nibbles);
    return store_code(args.dst, at.plain_offset(), m.plain_bits, desc.src.nibbles,
                      at.converted(code));
  }
  const dim source_offset = desc.kind == transform_kind::pack ? at.plain_offset() : packed_offset;
  const std::uint32_t code = at.converted(
      valid.has_format() ? packing::element_in_format(valid, m, args.src, k, n)
                         : load_code(args.src, source_offset, m.plain_bits, desc.src.nibbles));
  store_code(args.dst, packed_offset, m.packed_bits, desc.dst.nibbles, code);
  if (valid.sums()) add_to_sum(desc, sums_of(valid, args), m.sum_offset_bytes(n), code);
}

// Finds the scale of the group that starts at row `k_begin`, and writes its record and elements.
void quantize_group(const packing::valid_desc& valid, const packing::call& asked,
                    const transform_args& args, dim k_begin, dim n) {
  const geometry& m = asked.matrix;
  const dim k_end = std::min(k_begin + m.scale_rows, m.k);
  const auto value = [&](dim k) {
    const dim offset = plain_element(valid, asked, args, k, n).plain_offset();
    return decode(row_of(valid.desc.src.type), load_code(args.src, offset, m.plain_bits));
  };
  packing::group_extremes extremes;
  for (dim k = k_begin; k < k_end; ++k) extremes.include(value(k));
  const packing::group_quantizer quantizer(
      valid.desc.dst.type, {m.scale_rows, m.scale_type, m.has_zero_points}, extremes);

  const auto store_at = [&](dim offset_bytes, dim bytes, std::uint32_t code) {
    store_code(static_cast<std::byte*>(args.dst) + offset_bytes, 0, 8 * bytes, {}, code);
  };
  const dim group = k_begin / m.scale_rows;
  store_at(m.scale_offset_bytes(group, n), m.scale_bytes, quantizer.scale_code());
  if (m.has_zero_points)
    store_at(m.zero_point_offset_bytes(group, n), 1, quantizer.zero_point_code());
  for (dim k = k_begin; k < k_end; ++k) {
    store_code(args.dst, m.packed_offset(k, n), m.packed_bits, {}, quantizer.code_of(value(k)));
  }
}

void write_groups(const packing::valid_desc& valid, const packing::call& asked,
                  const transform_args& args) {
  const region& window = asked.window;
  packing::pad_records(asked, args.dst);
  if (!valid.finds_scales()) return packing::copy_records(valid, asked, args, window);
  for (dim n = window.n_begin; n < window.n_end; ++n) {
    for (dim k = window.k_begin; k < window.k_end; k += asked.matrix.scale_rows) {
      quantize_group(valid, asked, args, k, n);
    }
  }
}

void check_and_pack(const packing::valid_desc& valid, const packing::call& asked,
                    const transform_args& args) {
  packing::check_operands_named(valid, args);
  packing::check_pointers(valid, asked, args);
  if (args.source_rows != automatic) packing::check_indices(valid, asked, args);
  packing::check_group_indices(valid, asked.window, args.indices);
  packing::check_zero_points_in_range(valid, asked, args);
  start_column_sums(valid, asked, args);
  pack_window(valid, asked, args);
}

}  // namespace

void start_column_sums(const packing::valid_desc& valid, const packing::call& asked,
                       const transform_args& args) noexcept {
  if (!valid.sums() || !sets_sums(asked.window)) return;
  auto* sums = static_cast<std::byte*>(sums_of(valid, args));
  for_each_stretch_of_sums(asked.matrix, asked.window, [&](dim offset_bytes, dim bytes) {
    std::memset(sums + offset_bytes, 0, static_cast<std::size_t>(bytes));
  });
}

void pack_window(const packing::valid_desc& valid, const packing::call& asked,
                 const transform_args& args) noexcept {
  if (asked.window.empty()) return;
  const ieee_arithmetic modes;
  if (valid.desc.dst.scales && !valid.unpacks()) write_groups(valid, asked, args);
  const region written = valid.unpacks() ? asked.window : with_padding(asked.matrix, asked.window);
  for (dim k = written.k_begin; k < written.k_end; ++k) {
    for (dim n = written.n_begin; n < written.n_end; ++n) pack_element(valid, asked, args, k, n);
  }
}

void pack(const transform_desc& desc, const void* src, void* dst) {
  packing::check_no_operands(packing::validate(desc));
  pack(desc, src, dst, nullptr);
}

void pack(const transform_desc& desc, const void* src, void* dst, std::int32_t* column_sums) {
  const packing::valid_desc valid = packing::validate_to_run(desc);
  check_and_pack(valid, packing::whole_call(valid),
                 {.src = src, .dst = dst, .column_sums = column_sums});
}

void pack(const transform_desc& desc, const transform_args& args) {
  const packing::valid_desc valid = packing::validate_to_run(desc);
  check_and_pack(valid, packing::measure_args(valid, args), args);
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
