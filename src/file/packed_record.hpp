// The record that says how one tensor of a packed file was packed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/file/dtype.hpp"

namespace tilepack::file {

struct packed_record {
  dtype type;  ///< The type and shape before packing; of its real values, if it came quantized.
  std::vector<std::uint64_t> shape;
  /// Of one matrix, fully resolved. If it has a given scale, that is 1, for fp8 that came without.
  transform_desc packing;
  std::string quant_method{};  ///< Of the checkpoint that it was repacked from, if any.

  std::uint64_t matrices() const { return shape.size() == 3 ? shape[0] : 1; }
  /// From one matrix to the next.
  std::uint64_t matrix_bytes() const;
  /// The length of the tensor that holds them. Throws `failure` if that overflows.
  std::uint64_t stored_bytes() const;
};

/// For a 2-D or 3-D tensor that is not empty. Throws `error` if the library refuses `layout`.
packed_record make_record(const dtype& type, const std::vector<std::uint64_t>& shape,
                          source_order order, const packed_layout& layout);

/// The oldest format whose readers cannot misread this tensor.
int format_needed(const packed_record& record);

std::string serialize_record(const packed_record& record);

/// Throws `failure` or `error` unless `text` is a valid record with no unknown field.
packed_record parse_record(std::string_view text);

}  // namespace tilepack::file
