// The safetensors files of a model: one file, or those of a Hugging Face folder.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "src/file/input_file.hpp"

namespace tilepack::file {

struct model_files {
  /// Throws `failure` for a shard that is missing or invalid, and for a tensor that is in two
  /// shards or not where the index says.
  explicit model_files(const std::string& path);

  bool is_folder;
  std::filesystem::path folder;  ///< For one file, the folder that it is in.
  std::string index_name;        ///< Empty if the shards were not found through an index.
  std::vector<input_file> shards;
};

/// The names of a model's tensors, which for one file may lie in other shards beside it.
struct model_names {
  explicit model_names(const model_files& files);

  std::set<std::string> tensors;
  bool is_complete = true;  ///< False for a shard with no index and not all of the other shards.
};

/// A shard's name within its folder.
std::string file_name(const input_file& shard);

}  // namespace tilepack::file
