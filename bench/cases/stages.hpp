// The transforms to measure that do more than pack a dense matrix in groups of 32 bits.
#pragma once

#include <cstddef>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

namespace tilepack::bench {

// The stored rows of the plain matrix, and the elements in each.
inline dim stored_rows(const transform_desc& desc) {
  return desc.src.order == source_order::k_by_n ? desc.k : desc.n;
}
inline dim row_length(const transform_desc& desc) {
  return desc.src.order == source_order::k_by_n ? desc.n : desc.k;
}

struct stage {
  std::string feature;
  transform_desc desc;
  bool appends = false;  // Writes only the last stored row, from a buffer that holds nothing else.
  std::size_t offset_bytes = 0;  // Of the source and the destination, from a cache line.

  // Such as "stage/gather/bf16/k_by_n/128x256".
  std::string name() const;

  // The mean of the elements' bytes read and written: a copy of these has the same traffic.
  std::size_t moved_bytes() const;

  bool converts() const { return desc.src.type != desc.dst.type || desc.scales; }
  bool gathers() const { return desc.gather != index_type::none; }

  // Whether one pass does the work of several.
  bool is_fused() const {
    return desc.kind == transform_kind::pack && (converts() || gathers() || desc.column_sums);
  }
};

std::vector<stage> listed_stages();

// Each has its fields, as `parse_transform_desc` reads them, for its feature.
std::vector<stage> drawn_stages(unsigned seed, std::size_t count);

}  // namespace tilepack::bench
