#include "src/cli/model_names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>
#include <vector>

#include "src/cli/input_file.hpp"
#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_beside(const fs::path& path) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored)) {
    if (entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  return files;
}

// Returns false, and adds nothing, unless `file` is an index that lists `shard`.
bool add_from_index(const fs::path& file, const std::string& shard, model_names& model) {
  if (!file.native().ends_with(".index.json")) return false;
  const auto index = nlohmann::json::parse(std::ifstream(file), nullptr, false);
  const auto shards = index.find("weight_map");
  if (shards == index.end() || !shards->is_object()) return false;
  if (std::find(shards->begin(), shards->end(), shard) == shards->end()) return false;
  for (const auto& entry : shards->items()) model.tensors.insert(entry.key());
  return true;
}

bool add_from_shard(const fs::path& file, model_names& model) try {
  const input_file shard(file);
  for (const tensor_entry& tensor : shard.header().tensors) model.tensors.insert(tensor.name);
  return true;
} catch (const failure&) {
  return false;
}

struct shard_name {
  std::string without_number;  // The same for all shards of a model.
  unsigned long shards = 0;    // 0 for any other name.
};

// Of a name such as model-00001-of-00002.safetensors.
shard_name parse_shard_name(const std::string& name) {
  if (::fnmatch("*-[0-9]*-of-[0-9]*", name.c_str(), 0) != 0) return {};
  const std::size_t of = name.rfind("-of-");
  return {name.substr(0, name.rfind('-', of - 1)) + name.substr(of),
          std::strtoul(name.c_str() + of + 4, nullptr, 10)};
}

}  // namespace

model_names find_model_names(const fs::path& path, const file_header& header) {
  model_names model;
  for (const tensor_entry& tensor : header.tensors) model.tensors.insert(tensor.name);
  const std::vector<fs::path> files = files_beside(path);
  for (const fs::path& file : files) {
    if (add_from_index(file, path.filename(), model)) return model;
  }

  const shard_name own = parse_shard_name(path.filename());
  if (own.shards < 2) return model;
  unsigned long found = 0;
  for (const fs::path& file : files) {
    if (parse_shard_name(file.filename()).without_number != own.without_number) continue;
    if (add_from_shard(file, model)) ++found;
  }
  model.is_complete = found >= own.shards;
  return model;
}

}  // namespace tilepack::cli
