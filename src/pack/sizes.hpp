// How far into each buffer a call reaches.
#pragma once

#include <cstddef>

#include "src/pack/call.hpp"

namespace tilepack::packing {

std::size_t padded_bytes(const geometry& matrix);

// `source_rows` is only looked at, and refused if it is missing, for a buffer that is gathered.
std::size_t bytes_read(const valid_desc& valid, const call& asked, dim source_rows);
std::size_t bytes_written(const valid_desc& valid, const call& asked, dim source_rows);
std::size_t sums_array_bytes(const valid_desc& valid, const call& asked);
transform_bytes buffer_bytes(const valid_desc& valid, const call& asked, dim source_rows);

}  // namespace tilepack::packing
