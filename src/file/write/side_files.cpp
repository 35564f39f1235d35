#include "src/file/write/side_files.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>

#include "src/file/shard_index.hpp"
#include "src/file/write/model_config.hpp"

namespace tilepack::file {
namespace {

namespace fs = std::filesystem;

bool holds_weights(std::string_view name) {
  constexpr auto endings = std::to_array<std::string_view>(
      {".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".ot", ".onnx",
       ".onnx_data", ".gguf", ".tflite", ".mlmodel", ".nemo", ".index.json"});
  return std::any_of(endings.begin(), endings.end(),
                     [&](std::string_view ending) { return name.ends_with(ending); });
}

// The visible entries of a folder. The hidden ones belong to git or to a download tool.
std::set<std::string> entries_of(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const std::string name = entry.path().filename(); !name.starts_with('.'))
      names.insert(name);
  }
  return names;
}

// Returns false if `name` is or holds weights, or a link to a folder, which could lead anywhere.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are
bool collect(const fs::path& folder, const std::string& name, std::vector<side_file>& found) {
  const fs::path path = folder / name;
  if (!fs::is_directory(path)) {
    found.push_back({name});
    return !holds_weights(name);
  }
  if (fs::is_symlink(path)) return false;
  for (const std::string& entry : entries_of(path)) {
    if (!collect(folder, fs::path(name) / entry, found)) return false;
  }
  return true;
}

// It keeps its spelling unless tensors were merged, so that unpacking gives the same bytes back.
std::string updated_index(std::string text, const model_files& files, const model_plan& plan) {
  std::uint64_t old_bytes = 0;
  std::uint64_t new_bytes = 0;
  weight_map names;
  for (const input_file& shard : files.shards) old_bytes += shard.size_bytes - shard.data_start;
  for (const shard_plan& shard : plan.shards) {
    for (const tensor_job& job : shard.jobs) {
      new_bytes += job.result.size_bytes;
      names.emplace(job.result.name, shard.name);
    }
  }
  const weight_map old_names = parse_shard_index(text);
  const auto is_gone = [&](const auto& entry) { return !names.contains(entry.first); };
  nlohmann::json index = nlohmann::json::parse(text);
  if (std::any_of(old_names.begin(), old_names.end(), is_gone)) {
    index["weight_map"] = names;
    text = index.dump(2) + "\n";
  }
  const nlohmann::json::json_pointer total_size("/metadata/total_size");
  const std::string old_size = std::to_string(old_bytes);
  const std::size_t at = text.find(old_size, text.find(R"("total_size")"));
  if (at != std::string::npos && index.contains(total_size) &&
      index[total_size].dump() == old_size) {
    text.replace(at, old_size.size(), std::to_string(new_bytes));
  }
  return text;
}

bool dequantizes(const model_plan& plan) {
  for (const shard_plan& shard : plan.shards) {
    for (const tensor_job& job : shard.jobs) {
      if (job.source.record && !job.source.record->quant_method.empty()) return true;
    }
  }
  return false;
}

}  // namespace

void plan_side_files(const model_files& files, model_plan& plan) {
  if (!files.is_folder) return;
  std::set<std::string> names = entries_of(files.folder);
  for (const shard_plan& shard : plan.shards) names.erase(shard.name);
  for (const std::string& name : names) {
    std::vector<side_file> found;
    if (name == files.index_name) {
      plan.side_files.push_back({name, updated_index(read_text(files.folder / name), files, plan)});
    } else if (name == config_name && dequantizes(plan)) {
      plan.side_files.push_back({name, without_quantization(read_text(files.folder / name))});
    } else if (collect(files.folder, name, found)) {
      plan.side_files.insert(plan.side_files.end(), found.begin(), found.end());
    } else {
      plan.left_out.push_back(name);
    }
  }
}

}  // namespace tilepack::file
