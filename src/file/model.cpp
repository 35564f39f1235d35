#include <sys/mman.h>

#include <algorithm>
#include <limits>
#include <tilepack/file.hpp>

#include "src/file/message.hpp"
#include "src/file/model_files.hpp"
#include "src/file/packed_header.hpp"

namespace tilepack::file {
namespace {

using mapping = std::shared_ptr<std::byte>;

struct mapped_model {
  std::string path;
  std::vector<mapping> mappings;
  std::vector<tensor> tensors;
};

const mapped_model& state_of(const std::shared_ptr<const void>& state) {
  return *static_cast<const mapped_model*>(state.get());
}

mapping map_whole(const input_file& shard) {
  const std::size_t bytes = shard.size_bytes;
  void* start = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, shard.file.descriptor(), 0);
  if (start == MAP_FAILED) fail_with_errno("map", shard.file.name());
  return {static_cast<std::byte*>(start), [bytes](std::byte* first) { ::munmap(first, bytes); }};
}

tensor describe_tensor(const stored_tensor& stored, const std::byte* data) {
  const std::optional<packed_record>& record = stored.record;
  tensor found{stored.entry.name,
               std::string((record ? record->type : stored.entry.type).name),
               {},
               data,
               stored.entry.size_bytes};
  for (const std::uint64_t extent : record ? record->shape : stored.entry.shape) {
    if (extent > std::uint64_t{std::numeric_limits<dim>::max()}) {
      fail("tensor ", quote(found.name), " has the extent ", extent, "; the limit is 2^63 - 1");
    }
    found.shape.push_back(static_cast<dim>(extent));
  }
  if (!record) return found;
  found.layout = record->packing.dst;
  found.order = record->packing.src.order;
  found.k = record->packing.k;
  found.n = record->packing.n;
  found.matrices = static_cast<dim>(record->matrices());
  found.matrix_bytes = record->matrix_bytes();
  return found;
}

std::shared_ptr<const mapped_model> map_model(const std::string& path,
                                              const open_options& options) try {
  const auto mapped = std::make_shared<mapped_model>();
  mapped->path = path;
  const model_files files(path);
  for (const input_file& shard : files.shards) {
    const packed_header header =
        about(shard.file.name(), [&] { return parse_packed_header(shard.header); });
    const std::byte* start = mapped->mappings.emplace_back(map_whole(shard)).get();
    for (const stored_tensor& stored : header.tensors) {
      const file_range data = shard.data_of(stored.entry);
      if (options.verify_checksums) check_checksum(stored, data);
      mapped->tensors.push_back(describe_tensor(stored, start + data.offset_bytes));
    }
  }
  std::sort(mapped->tensors.begin(), mapped->tensors.end(),
            [](const tensor& a, const tensor& b) { return a.name < b.name; });
  return mapped;
} catch (const failure& cause) {
  throw error(cause.kind(), printable(cause.what()));
}

}  // namespace

model::model(const std::string& path, const open_options& options)
    : state_(map_model(path, options)) {}

const std::vector<tensor>& model::tensors() const noexcept { return state_of(state_).tensors; }

const tensor* model::find(std::string_view name) const noexcept {
  const auto found =
      std::lower_bound(tensors().begin(), tensors().end(), name,
                       [](const tensor& each, std::string_view key) { return each.name < key; });
  return found != tensors().end() && found->name == name ? &*found : nullptr;
}

const tensor& model::at(std::string_view name) const {
  if (const tensor* found = find(name)) return *found;
  throw error(status::invalid_argument,
              printable(state_of(state_).path) + " has no tensor " + quote(name));
}

}  // namespace tilepack::file
