// The shapes to measure, read from a CSV file.
#pragma once

#include <cstddef>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

namespace tilepack::bench {

struct shape {
  std::string size_class;  // tiny, block, layer or model
  transform_desc desc;     // with no automatic field

  // Such as "block/bf16/k_by_n/64x64".
  std::string name() const;
};

// Throws if the file is missing, empty or malformed.
std::vector<shape> read_shapes(const std::string& path);

std::size_t bytes_of(dim elements, data_type type);

// The K x N elements alone, without gaps or padding.
std::size_t data_bytes(const transform_desc& desc);

}  // namespace tilepack::bench
