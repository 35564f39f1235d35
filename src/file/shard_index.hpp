// The index of a model in shards, such as model.safetensors.index.json.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tilepack::file {

/// The name of each tensor's shard, by the tensor's name.
using weight_map = std::map<std::string, std::string>;

/// Throws `failure` unless every shard is named as a file directly inside the index's folder.
weight_map parse_shard_index(std::string_view text);

}  // namespace tilepack::file
