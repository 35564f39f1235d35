// The buffers of a transform's call, as a list.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/only_named.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {

enum buffer : std::size_t {
  src_buffer,
  dst_buffer,
  sums_buffer,
  scales_buffer,
  zero_points_buffer,
  indices_buffer,
  buffer_count,
};

template <class T>
using per_buffer = std::array<T, buffer_count>;

struct buffer_row {
  buffer which;
  const char* name;
  std::size_t transform_bytes::*size;
};

inline constexpr per_buffer<buffer_row> all_buffers{{
    {src_buffer, "src", &transform_bytes::src},
    {dst_buffer, "dst", &transform_bytes::dst},
    {sums_buffer, "column_sums", &transform_bytes::column_sums},
    {scales_buffer, "scales", &transform_bytes::scales},
    {zero_points_buffer, "zero_points", &transform_bytes::zero_points},
    {indices_buffer, "indices", &transform_bytes::indices},
}};

inline std::string byte_of(std::ptrdiff_t offset, buffer which) {
  return "byte " + std::to_string(offset) + " of " + all_buffers[which].name;
}

using buffer_contents = per_buffer<std::vector<std::uint8_t>>;

// What a byte holds until a call writes it.
inline constexpr std::uint8_t stale = 0xA5;

// The case's arguments, pointing at buffers of any kind that has `data()`.
template <class Bytes>
transform_args args_on(const pack_case& call, per_buffer<Bytes>& buffers) {
  transform_args args = call.args(buffers[src_buffer].data(), buffers[dst_buffer].data());
  args.column_sums = reinterpret_cast<std::int32_t*>(buffers[sums_buffer].data());
  args.scales = buffers[scales_buffer].data();
  args.zero_points = buffers[zero_points_buffer].data();
  args.indices = buffers[indices_buffer].data();
  return only_named(call.desc, args);
}

}  // namespace tilepack::test
