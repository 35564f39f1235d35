// The metadata of a packed file, as docs/packed-file.md describes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/file/open_file.hpp"
#include "src/file/packed_record.hpp"
#include "src/file/safetensors.hpp"

namespace tilepack::file {

inline constexpr int newest_format = 3;

inline constexpr const char* reserved_prefix = "tilepack.";
inline constexpr const char* version_key = "tilepack.format";
inline constexpr const char* order_key = "tilepack.order";
inline constexpr const char* header_key = "tilepack.header";
inline constexpr const char* record_prefix = "tilepack.tensor.";
inline constexpr const char* checksum_prefix = "tilepack.checksum.";

struct stored_tensor {
  tensor_entry entry;
  std::optional<packed_record> record{};  ///< Empty for a tensor that was copied.
  std::string record_text{};
  std::string checksum{};  ///< Empty before format 3.
};

struct packed_header {
  int version = 0;
  std::map<std::string, std::string> metadata;  ///< The input's own.
  std::optional<std::string> input_header;      ///< If the official writer spells it otherwise.
  bool has_order = false;                       ///< Whether `tensors` are in the input's order.
  std::vector<stored_tensor> tensors;           ///< Otherwise in the order of their data.
};

/// Throws `failure` if the file is not packed, has a newer format, or has a record that is damaged
/// or does not fit its tensor.
packed_header parse_packed_header(const file_header& header);

/// Throws `failure`, naming the tensor, if it has a checksum that `data` does not match.
void check_checksum(const stored_tensor& tensor, const file_range& data);

}  // namespace tilepack::file
