// The tensors of the whole model, of which the input may be one shard.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "src/cli/safetensors.hpp"

namespace tilepack::cli {

struct model_names {
  std::set<std::string> tensors;
  bool is_complete = true;  ///< False for a shard with no index and not all of the other shards.
};

/// The names in `header`, and those in the index or the other shards beside `path`.
model_names find_model_names(const std::filesystem::path& path, const file_header& header);

}  // namespace tilepack::cli
