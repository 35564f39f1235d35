// JSON from a file that nobody vouches for.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace tilepack::file {

inline constexpr std::size_t max_json_depth = 8;
/// Bounds the memory of the parsed tree, which is many times that of the text.
inline constexpr std::size_t max_json_values = 2'000'000;

/// Throws `failure` for bad syntax, a repeated key, or a passed limit, and calls the text
/// `subject`.
nlohmann::json parse_strict_json(std::string_view text, std::string_view subject = "the header",
                                 std::size_t max_depth = max_json_depth);

}  // namespace tilepack::file
