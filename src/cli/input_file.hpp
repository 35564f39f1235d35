#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "src/cli/file_descriptor.hpp"
#include "src/cli/safetensors.hpp"

namespace tilepack::cli {

/// A safetensors file with a valid header. It is read, not mapped, so that memory stays bounded
/// and a file that shrinks gives an error instead of SIGBUS.
class input_file {
 public:
  explicit input_file(std::string path);

  const file_header& header() const { return header_; }

  /// Whether `other` describes this file, whatever it is called by now.
  bool is_same_file(const struct stat& other) const;

  /// Fills `bytes` from `offset_bytes` after the start of the data.
  void read_data(std::uint64_t offset_bytes, std::span<std::byte> bytes) const;

 private:
  void read(std::uint64_t offset_bytes, std::span<std::byte> bytes) const;
  std::string read_start(std::size_t size_bytes) const;

  std::string path_;
  file_descriptor file_;
  std::size_t data_start_bytes_ = 0;
  file_header header_;
};

}  // namespace tilepack::cli
