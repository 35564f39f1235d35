#include "src/file/shard_index.hpp"

#include <nlohmann/json.hpp>

#include "src/file/json_fields.hpp"
#include "src/file/message.hpp"
#include "src/file/strict_json.hpp"

namespace tilepack::file {
namespace {

bool is_file_name(const std::string& name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string::npos &&
         printable(name) == name;
}

}  // namespace

weight_map parse_shard_index(std::string_view text) {
  const nlohmann::json index = parse_strict_json(text, "it");
  const nlohmann::json& shards = field(index, "weight_map");
  if (!shards.is_object() || shards.empty()) {
    fail("weight_map is ", describe(shards), "; it must be an object that names some tensor");
  }
  weight_map names;
  for (const auto& [tensor, shard] : shards.items()) {
    if (!shard.is_string() || !is_file_name(shard.get<std::string>())) {
      fail("the shard of tensor ", quote(tensor), " is ", describe(shard),
           "; it must be the name of a file in the same folder");
    }
    names.emplace(tensor, shard.get<std::string>());
  }
  return names;
}

}  // namespace tilepack::file
