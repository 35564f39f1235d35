// What a kernel that finds scales knows, and what each call tells it.
#pragma once

#include <array>
#include <cstdint>

#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

namespace tilepack::packing {

struct quantizer_key {
  isa target;
  data_type source;
  source_order order;
  data_type elements;
  data_type scales;
  bool has_zero_points;
  dim columns;  // of a vector, with 32 bits for each. The kernel takes whole vectors.

  bool operator==(const quantizer_key&) const = default;
};

inline constexpr dim most_quantized_columns = 16;

// Of each column, in the source's own bits. All zeros is a group without rows.
struct column_extremes {
  std::array<std::uint32_t, most_quantized_columns> below;
  std::array<std::uint32_t, most_quantized_columns> above;
};

// The kernel quantizes a series of groups, each a vector of columns wide. Its first two arguments
// are the source and the elements of the first one. Distances are in bytes.
struct quantize_call {
  dim groups;  // 1 or more
  dim rows;    // of each: a positive multiple of `scale_rows_multiple`
  dim source_stride;
  dim packed_stride;
  void* scales;
  void* zero_points;
  dim prefetch_distance;  // to bytes of the source that a later call reads, or 0

  // From one group to the next.
  dim source_step;
  dim packed_step;
  dim scales_step;
  dim zero_points_step;

  // A group may come in parts. Each starts from `known`, and leaves in `reached` what it found.
  column_extremes known;
  column_extremes reached;
};

}  // namespace tilepack::packing
