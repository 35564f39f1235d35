#pragma once

#include <string>
#include <string_view>

#include "src/file/open_file.hpp"

namespace tilepack::file {

inline constexpr std::size_t checksum_digits = 16;

/// XXH3-64 of a tensor's record, if it has one, and then its data, in lower-case hex.
std::string checksum_of(std::string_view record, const file_range& data);

}  // namespace tilepack::file
