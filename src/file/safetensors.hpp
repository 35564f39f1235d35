// The header of a safetensors file, to and from bytes. Nothing here touches a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "src/file/dtype.hpp"

namespace tilepack::file {

/// A file starts with the length of its JSON header, in this many bytes.
inline constexpr std::size_t length_field_bytes = 8;
/// The format's own limit on that length.
inline constexpr std::size_t max_header_bytes = 100'000'000;
/// Where the data starts in a file that we write: a cache line, and a row of an AMX tile.
inline constexpr std::size_t data_alignment_bytes = 64;

struct tensor_entry {
  std::string name;
  dtype type;
  std::vector<std::uint64_t> shape;
  std::uint64_t offset_bytes = 0;  ///< From the start of the data.
  std::uint64_t size_bytes = 0;

  bool operator==(const tensor_entry&) const = default;
};

struct file_header {
  std::map<std::string, std::string> metadata;
  std::vector<tensor_entry> tensors;  ///< In the order of their data.

  bool operator==(const file_header&) const = default;
};

/// Such as "[2, 3]".
std::string shape_text(const std::vector<std::uint64_t>& shape);

/// Where the data starts in a file of `file_bytes` bytes. `file_start` needs to hold only the
/// length field. Throws `failure` if the length is impossible.
std::size_t data_start_bytes(std::string_view file_start, std::uint64_t file_bytes);

/// Parses and checks the header of a file of `file_bytes` bytes. `file_start` holds the file up to
/// its data, or more. Throws `failure` unless the tensors cover the data exactly.
file_header parse_header(std::string_view file_start, std::uint64_t file_bytes);

/// The length field, `text`, and spaces up to a multiple of `alignment_bytes`.
std::string framed(const std::string& text, std::size_t alignment_bytes = 1);

/// A file up to its data, padded to `data_alignment_bytes`. Throws `failure` if it is too long.
std::string serialize_header(const file_header& header);

/// The same as the official writer spells it, so that a file of that writer's comes back the same.
std::string serialize_as_official_writer(const file_header& header);

}  // namespace tilepack::file
