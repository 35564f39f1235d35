#include "src/file/json_fields.hpp"

#include <nlohmann/json.hpp>

#include "src/file/message.hpp"

namespace tilepack::file {

using nlohmann::json;

std::string describe(const json& value) {
  if (value.is_string()) return quote(value.get_ref<const std::string&>());
  if (value.is_structured()) return std::string("an ") + value.type_name();
  return value.dump();
}

const json& field(const json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end()) fail(name, " is missing");
  return *found;
}

std::string parse_text(const json& object, const char* name) {
  const json& value = field(object, name);
  if (!value.is_string()) fail(name, " is ", describe(value), "; it must be a string");
  return value.get<std::string>();
}

dtype parse_dtype(const json& name) {
  const auto type = name.is_string() ? find_dtype(name.get<std::string>()) : std::nullopt;
  if (!type) fail("dtype is ", describe(name), "; it must be a safetensors type, such as \"F32\"");
  return *type;
}

std::vector<std::uint64_t> parse_numbers(const json& object, const char* name) {
  const json& array = field(object, name);
  if (!array.is_array()) fail(name, " is ", describe(array), "; it must be an array");
  for (const json& value : array) {
    if (!value.is_number_unsigned()) {
      fail(name, " holds ", describe(value), "; it must hold integers from 0 to 2^64 - 1");
    }
  }
  return array.get<std::vector<std::uint64_t>>();
}

}  // namespace tilepack::file
