// The record that says how one tensor of a packed file was packed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/cli/dtype.hpp"

namespace tilepack::cli {

struct packed_record {
  dtype type;  ///< The type and shape before packing.
  std::vector<std::uint64_t> shape;
  transform_desc packing;  ///< Fully resolved.
};

/// Throws `error` if the library refuses `layout` for this non-empty matrix.
packed_record make_record(const dtype& type, const std::vector<std::uint64_t>& shape,
                          source_order order, const packed_layout& layout);

/// The length of the tensor that holds the packed matrix.
std::uint64_t stored_bytes(const packed_record& record);

/// The oldest format whose readers cannot misread this tensor.
int format_needed(const packed_record& record);

std::string serialize_record(const packed_record& record);

/// Throws `failure` or `error` unless `text` is a valid record with no unknown field.
packed_record parse_record(std::string_view text);

}  // namespace tilepack::cli
