// The shapes to pack.
#pragma once

#include <cstddef>
#include <iosfwd>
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

// From CSV. Throws, naming `path`, if the file is missing, empty or malformed.
std::vector<shape> read_shapes(std::istream& file, const std::string& path);

std::vector<shape> listed_shapes();

std::size_t bytes_of(dim elements, data_type type);

// The K x N elements alone, without gaps or padding.
std::size_t data_bytes(const transform_desc& desc);

}  // namespace tilepack::bench
