// Where the files of other libraries keep quantized elements, their scales and their zero points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/pack/operands.hpp"

namespace tilepack::packing {

// `desc.scales`, or what stands for them in a source that holds its own.
std::optional<block_values> scales_of_source(const transform_desc& desc);

// Refuses a `g_idx` that does not put the window's rows into groups in order.
void check_group_indices(const valid_desc& valid, const region& window, const void* indices);

// The rest is for a `src.format` other than plain.

void check_source_format(const transform_desc& desc);

// Its extents are multiples of these.
run_time_shape least_shape_of_format(const valid_desc& valid);
void check_format_shape(const valid_desc& valid, const geometry& matrix);

// As a plain matrix would hold them.
std::uint32_t element_in_format(const valid_desc& valid, const geometry& matrix, const void* src,
                                dim k, dim n);
std::uint32_t zero_point_in_format(const valid_desc& valid, const geometry& matrix,
                                   const value_grid& grid, const void* zero_points, dim k, dim n);

// Where the GGUF block of element (k, n) starts, with its scale.
dim gguf_block_offset_bytes(const valid_desc& valid, const geometry& matrix, dim k, dim n);

// How far into each buffer a window that is not empty reaches.
std::size_t source_bytes_in_format(const valid_desc& valid, const geometry& matrix,
                                   const region& window);
std::size_t zero_point_bytes_in_format(const valid_desc& valid, const geometry& matrix,
                                       const value_grid& grid, const region& window);

// The plain blocks that `restore_plain` makes. They start at a multiple of their columns.
inline constexpr dim restored_bytes = 2048;
struct restored_shape {
  source_order order;
  dim rows;
  dim columns;
};
restored_shape shape_of_restored(const valid_desc& valid);

// Copies `part` of the source to where `block` has its plain elements, 32 bits or more at a time.
void restore_plain(const valid_desc& valid, const geometry& matrix, const void* src,
                   const region& part, const geometry& block, std::uint8_t* plain);

}  // namespace tilepack::packing
