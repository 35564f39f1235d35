// A call as a careless program might make it, decoded from a fuzzer's input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <tilepack/tilepack.hpp>

namespace tilepack::fuzz {

// Any field may hold anything.
struct raw_call {
  transform_desc desc;
  run_time_shape shape{};
  std::optional<matrix_window> window = std::nullopt;
  std::size_t misalignment_bytes = 0;
  bool plain_is_window = false;
  dim source_rows = 256;
  std::uint32_t data_seed = 0;
};

// The input starts with a descriptor as text, up to a zero byte, or with a byte above 127 and the
// choices that make a valid call. What remains overwrites fields, so that most inputs lie near the
// border between valid and invalid. Throws `error` if the text is refused.
raw_call decode_call(std::string_view input);

}  // namespace tilepack::fuzz
