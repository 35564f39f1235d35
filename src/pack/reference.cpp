#include "src/pack/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tilepack/reference.hpp>

#include "src/core/numbers.hpp"
#include "src/pack/buffers.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {
namespace {

using packing::conversion;

int nibble_shift(dim offset, nibble_order order) {
  return (offset % 2 == 0) == (order == nibble_order::low_first) ? 0 : 4;
}

std::uint32_t load(const void* buffer, dim offset, dim bits, nibble_order order) {
  const auto* bytes = static_cast<const std::uint8_t*>(buffer);
  if (bits == 4) return (bytes[offset / 2] >> nibble_shift(offset, order)) & 0xF;
  const auto read = [&](auto code) -> std::uint32_t {
    std::memcpy(&code, bytes + offset * dim{sizeof code}, sizeof code);
    return code;
  };
  if (bits == 8) return bytes[offset];
  return bits == 16 ? read(std::uint16_t{}) : read(std::uint32_t{});
}

// A call that writes one half of a byte also writes the other.
void store(void* buffer, dim offset, dim bits, nibble_order order, std::uint32_t code) {
  auto* bytes = static_cast<std::uint8_t*>(buffer);
  if (bits == 4) {
    const int shift = nibble_shift(offset, order);
    const std::uint32_t other_half = bytes[offset / 2] & (0xF0U >> shift);
    bytes[offset / 2] = static_cast<std::uint8_t>(other_half | code << shift);
  } else if (bits == 8) {
    bytes[offset] = static_cast<std::uint8_t>(code);
  } else {
    bits == 16 ? std::memcpy(bytes + offset * 2, &code, 2)
               : std::memcpy(bytes + offset * 4, &code, 4);
  }
}

// One element of the matrix. `row` and `column` are its place in the plain buffer, after gathering.
class plain_element {
 public:
  plain_element(const packing::valid_desc& valid, const packing::call& asked,
                const transform_args& args, dim k, dim n)
      : valid_(valid), asked_(asked), args_(args), row_(k), column_(n) {
    if (!valid.gathers()) return;
    dim& gathered = asked.matrix.order == source_order::k_by_n ? row_ : column_;
    gathered = packing::index_at(valid, args.indices, gathered);
  }

  dim plain_offset() const { return asked_.matrix.source_offset(row_, column_); }

  std::uint32_t converted(std::uint32_t code) const {
    if (valid_.converts == conversion::none) return code;
    if (valid_.converts == conversion::sign_flip) return code ^ 0x80;
    return encode(row_of(valid_.type_written()), scaled(decode(row_of(valid_.type_read()), code)));
  }

 private:
  float value_of(const block_values& array, const packing::value_grid& grid,
                 const void* values) const {
    return decode(row_of(array.type),
                  load(values, grid.offset(row_, column_), grid.bits, nibble_order::low_first));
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
    return store(args.dst, packed_offset, m.packed_bits, desc.dst.nibbles, 0);

  const plain_element at(valid, asked, args, k, n);
  if (valid.unpacks()) {
    const std::uint32_t code = load(args.src, packed_offset, m.packed_bits, desc.dst.nibbles);
    return store(args.dst, at.plain_offset(), m.plain_bits, desc.src.nibbles, at.converted(code));
  }
  const dim source_offset = desc.kind == transform_kind::pack ? at.plain_offset() : packed_offset;
  const std::uint32_t code =
      at.converted(load(args.src, source_offset, m.plain_bits, desc.src.nibbles));
  store(args.dst, packed_offset, m.packed_bits, desc.dst.nibbles, code);
  if (valid.sums()) add_to_sum(desc, sums_of(valid, args), m.sum_offset_bytes(n), code);
}

void check_and_pack(const packing::valid_desc& valid, const packing::call& asked,
                    const transform_args& args) {
  packing::check_operands_named(valid, args);
  packing::check_pointers(valid, asked, args);
  if (args.source_rows != automatic) packing::check_indices(valid, asked, args);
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
