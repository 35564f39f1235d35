// Typed values out of parsed JSON. Each throws `failure`, naming the field and the rule.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "src/file/dtype.hpp"

namespace tilepack::file {

/// A value as a message shows it.
std::string describe(const nlohmann::json& value);

const nlohmann::json& field(const nlohmann::json& object, const char* name);
std::string parse_text(const nlohmann::json& object, const char* name);
dtype parse_dtype(const nlohmann::json& name);
std::vector<std::uint64_t> parse_numbers(const nlohmann::json& object, const char* name);

}  // namespace tilepack::file
