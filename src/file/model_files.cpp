#include "src/file/model_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <system_error>

#include "src/file/message.hpp"
#include "src/file/shard_index.hpp"

namespace tilepack::file {
namespace {

namespace fs = std::filesystem;
using name_set = std::set<std::string>;

constexpr const char* usual_file = "model.safetensors";
constexpr const char* usual_index = "model.safetensors.index.json";

// Hidden files are left out: macOS puts a "._" twin beside each file that it copies.
name_set names_ending(const fs::path& folder, std::string_view ending) {
  name_set names;
  std::error_code fault;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, fault), end;
       !fault && entry != end; entry.increment(fault)) {
    const std::string name = entry->path().filename();
    if (name.ends_with(ending) && !name.starts_with('.')) names.insert(name);
  }
  return names;
}

weight_map read_index(const fs::path& path) {
  const std::string text = read_text(path);
  return about(path.native(), [&] { return parse_shard_index(text); });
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

name_set numbered_alike(const shard_name& own, const name_set& names) {
  name_set alike;
  for (const std::string& name : names) {
    if (parse_shard_name(name).without_number == own.without_number) alike.insert(name);
  }
  return alike;
}

std::string choose_index(const fs::path& folder) {
  const name_set indexes = names_ending(folder, ".safetensors.index.json");
  if (indexes.contains(usual_index)) return usual_index;
  if (indexes.size() > 1) {
    fail(folder.native(), " has the indexes ", quote(*indexes.begin()), " and ",
         quote(*indexes.rbegin()), "; put each model in a folder of its own");
  }
  return indexes.empty() ? "" : *indexes.begin();
}

void check_none_missing(const fs::path& folder, const name_set& names) {
  if (names.empty()) {
    fail(folder.native(), " holds no .safetensors file that can be listed; name a model's folder");
  }
  for (const std::string& name : names) {
    const shard_name own = parse_shard_name(name);
    if (own.shards == 0 || numbered_alike(own, names).size() >= own.shards) continue;
    fail(folder.native(), " holds ", quote(name), ", but not all of the ", own.shards, " shards");
  }
}

void check_places(const model_files& files, const weight_map& index) {
  weight_map found;
  for (const input_file& shard : files.shards) {
    const std::string name = file_name(shard);
    for (const tensor_entry& tensor : shard.header.tensors) {
      if (found.emplace(tensor.name, name).second) continue;
      fail(files.folder.native(), ": tensor ", quote(tensor.name), " is in both ",
           quote(found.at(tensor.name)), " and ", quote(name), "; a folder must hold one model");
    }
  }
  for (const auto& [tensor, shard] : index) {
    if (found[tensor] == shard) continue;
    fail((files.folder / files.index_name).native(), ": it says that tensor ", quote(tensor),
         " is in ", quote(shard), ", which does not hold it");
  }
}

// Returns false, and adds nothing, unless `path` is an index that lists `shard`.
bool add_from_index(const fs::path& path, const std::string& shard, name_set& tensors) try {
  const weight_map index = read_index(path);
  const auto is_in_it = [&](const auto& entry) { return entry.second == shard; };
  if (std::none_of(index.begin(), index.end(), is_in_it)) return false;
  for (const auto& entry : index) tensors.insert(entry.first);
  return true;
} catch (const failure&) {
  return false;
}

void add_names(const input_file& shard, name_set& tensors) {
  for (const tensor_entry& tensor : shard.header.tensors) tensors.insert(tensor.name);
}

bool add_from_shard(const fs::path& path, name_set& tensors) try {
  add_names(input_file(path), tensors);
  return true;
} catch (const failure&) {
  return false;
}

bool is_directory(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail("the path ", quote(path), " has a zero byte");
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

}  // namespace

std::string file_name(const input_file& shard) { return fs::path(shard.file.name()).filename(); }

model_files::model_files(const std::string& path)
    : is_folder(is_directory(path)),
      folder(is_folder ? fs::path(path) : fs::path(path).parent_path()) {
  if (!is_folder) {
    shards.emplace_back(path);
    return;
  }
  // The whole file comes before an index, as in transformers.
  name_set names = names_ending(folder, ".safetensors");
  weight_map index;
  if (names.contains(usual_file)) {
    names = {usual_file};
  } else if (index_name = choose_index(folder); !index_name.empty()) {
    index = read_index(folder / index_name);
    names.clear();
    for (const auto& entry : index) names.insert(entry.second);
  } else {
    check_none_missing(folder, names);
  }
  for (const std::string& name : names) shards.emplace_back(folder / name);
  check_places(*this, index);
}

model_names::model_names(const model_files& files) {
  for (const input_file& shard : files.shards) add_names(shard, tensors);
  if (files.is_folder) return;
  const std::string shard = file_name(files.shards.front());
  for (const std::string& index : names_ending(files.folder, ".index.json")) {
    if (add_from_index(files.folder / index, shard, tensors)) return;
  }
  const shard_name own = parse_shard_name(shard);
  if (own.shards < 2) return;
  unsigned long found = 0;
  for (const std::string& other : numbered_alike(own, names_ending(files.folder, ""))) {
    if (add_from_shard(files.folder / other, tensors)) ++found;
  }
  is_complete = found >= own.shards;
}

}  // namespace tilepack::file
