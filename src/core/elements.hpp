// One element of any width, for scalar code.
#pragma once

#include <cstdint>
#include <cstring>

#include <tilepack/descriptor.hpp>

#include "src/core/geometry.hpp"
#include "src/core/numbers.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

inline int nibble_shift(dim offset, nibble_order order) {
  return (offset % 2 == 0) == (order == nibble_order::low_first) ? 0 : 4;
}

inline std::uint32_t load_code(const void* buffer, dim offset, dim bits,
                               nibble_order order = nibble_order::low_first) {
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
inline void store_code(void* buffer, dim offset, dim bits, nibble_order order, std::uint32_t code) {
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

// The rest is for a packed matrix of `type` that has scales, and needs `ieee_arithmetic`.

inline float scale_at(const geometry& matrix, const void* packed, dim k, dim n) {
  const data_type_row& type = row_of(matrix.scale_type);
  const dim offset_bytes = matrix.scale_offset_bytes(k / matrix.scale_rows, n);
  return decode(type,
                load_code(static_cast<const std::byte*>(packed) + offset_bytes, 0, type.bits));
}

// Element (k, n) less its zero point.
inline float unscaled_value(const geometry& matrix, data_type type, const void* packed, dim k,
                            dim n) {
  const float q =
      decode(row_of(type), load_code(packed, matrix.packed_offset(k, n), matrix.packed_bits));
  if (!matrix.has_zero_points) return q;
  const dim offset_bytes = matrix.zero_point_offset_bytes(k / matrix.scale_rows, n);
  return q - decode(row_of(zero_point_type(type)), load_code(packed, offset_bytes, 8));
}

// What element (k, n) stands for, exactly.
inline double real_value(const geometry& matrix, data_type type, const void* packed, dim k, dim n) {
  return double{unscaled_value(matrix, type, packed, k, n)} * scale_at(matrix, packed, k, n);
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
