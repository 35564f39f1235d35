// A folder of one shard, an index and a config. The reader may only throw `error`, and the planners
// `failure`. What the reader accepts lies inside the file and can be unpacked.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tilepack/file.hpp>
#include <tilepack/tilepack.hpp>
#include <vector>

#include "src/file/message.hpp"
#include "src/file/shard_index.hpp"
#include "src/file/write/pack_plan.hpp"
#include "src/file/write/unpack_plan.hpp"
#include "tests/fuzz/require.hpp"

namespace tilepack::fuzz {
namespace {

namespace fs = std::filesystem;

// Its files are links to memory, so that a run does not wait for a disk.
class model_folder {
 public:
  model_folder() : path_(fs::temp_directory_path() / "tilepack-fuzz-XXXXXX") {
    require(::mkdtemp(path_.data()) != nullptr, "no temporary folder");
    for (const char* name : {"a.safetensors", "model.safetensors.index.json", "config.json"}) {
      const int descriptor = files_.emplace_back(::memfd_create(name, 0), name).descriptor();
      fs::create_symlink("/proc/self/fd/" + std::to_string(descriptor), fs::path(path_) / name);
    }
  }
  model_folder(const model_folder&) = delete;
  model_folder& operator=(const model_folder&) = delete;
  ~model_folder() { fs::remove_all(path_); }

  const std::string& path() const { return path_; }

  void write(std::size_t index, std::string_view bytes) const {
    require(::ftruncate(files_[index].descriptor(), 0) == 0, "cannot empty a file");
    files_[index].write(0, std::as_bytes(std::span(bytes)));
  }

 private:
  std::string path_;
  std::vector<file::open_file> files_;
};

void check_index(std::string_view text) try {
  for (const auto& entry : file::parse_shard_index(text)) {
    const fs::path shard = (fs::path("folder") / entry.second.c_str()).lexically_normal();
    require(shard.parent_path() == "folder" && shard.has_filename(), shard, " is no shard");
  }
} catch (const file::failure&) {  // NOLINT(*-empty-catch): a refusal is no finding
}

void check_tensor(const file::tensor& tensor) {
  const auto* bytes = static_cast<const char*>(tensor.data);
  const std::string copy(bytes, tensor.size_bytes);
  if (!tensor.layout) return;
  require(static_cast<std::size_t>(tensor.matrices) * tensor.matrix_bytes == copy.size(),
          "the matrices do not fill their tensor");
  transform_desc desc{tensor.k, tensor.n, {tensor.layout->type, tensor.order}, *tensor.layout};
  desc.kind = transform_kind::convert_packed;
  if (tensor.layout->scales) {
    desc.kind = transform_kind::unpack;
    desc.src.type = data_type::f32;
  }
  require(transform::padded_bytes(desc) <= tensor.matrix_bytes, "a matrix ends after its room");
  std::vector<std::byte> result(transform::required_bytes(desc));
  reference::pack(desc, copy.data() + copy.size() - tensor.matrix_bytes, result.data());
}

void check_reader(const std::string& path, bool verify_checksums) {
  std::optional<file::model> model;
  try {
    model.emplace(path, file::open_options{verify_checksums});
  } catch (const error& refusal) {
    return require(file::printable(refusal.what()) == refusal.what(), "a control character");
  }
  for (const file::tensor& tensor : model->tensors()) {
    require(model->find(tensor.name) == &tensor, "a tensor is not found by its name");
    check_tensor(tensor);
  }
}

template <typename Planner>
void check_plan(const std::string& path, const Planner& make_plan) try {
  make_plan(file::model_files(path));
} catch (const file::failure&) {  // NOLINT(*-empty-catch): a refusal is no finding
}

// Three lines: the size of the shard's data in decimal and its header; the index; the config.
void check_model(std::string_view input) {
  static const model_folder folder;
  std::array<std::string_view, 3> lines;
  for (std::string_view& line : lines) {
    line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), line.size() + 1));
  }
  std::uint16_t data_bytes = 0;
  const char* const begin = lines[0].data();
  const char* const end = begin + lines[0].size();
  const char* const header = std::from_chars(begin, end, data_bytes).ptr;
  folder.write(0, file::framed({header, end}) + std::string(data_bytes, '\0'));
  folder.write(1, lines[1]);
  folder.write(2, lines[2]);

  check_index(lines[1]);
  check_reader(folder.path(), true);
  check_reader(folder.path() + "/a.safetensors", false);
  check_plan(folder.path(), file::plan_unpacking);
  check_plan(folder.path(), [](const auto& files) { file::plan_packing(files, {}); });
}

}  // namespace
}  // namespace tilepack::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tilepack::fuzz::check_model({reinterpret_cast<const char*>(data), size});
  return 0;
}
