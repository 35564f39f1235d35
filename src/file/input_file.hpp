#pragma once

#include <cstddef>
#include <string>

#include "src/file/open_file.hpp"
#include "src/file/safetensors.hpp"

namespace tilepack::file {

/// A safetensors file with a valid header. It is read, not mapped, so that memory stays bounded
/// and a file that shrinks gives an error instead of SIGBUS.
struct input_file {
  explicit input_file(const std::string& path);

  file_range data_of(const tensor_entry& tensor) const {
    return {&file, data_start + tensor.offset_bytes, tensor.size_bytes};
  }

  open_file file;
  std::uint64_t size_bytes;
  std::size_t data_start = 0;
  file_header header;
};

}  // namespace tilepack::file
