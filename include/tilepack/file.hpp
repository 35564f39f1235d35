// Reads what `tilepack pack` wrote. It is a library of its own: link tilepack::file.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tilepack/descriptor.hpp>
#include <tilepack/error.hpp>
#include <tilepack/export.hpp>
#include <vector>

namespace tilepack {
namespace file {
inline namespace v1 {

/// A tensor in a mapped file: packed weights, or plain elements that `pack` copied.
struct tensor {
  std::string name;
  /// Before packing, as safetensors spells it, such as "BF16". For weights that came quantized,
  /// the type of their real values.
  std::string dtype;
  std::vector<dim> shape;      ///< Before packing.
  const void* data = nullptr;  ///< Read-only, and valid while its `model` or a copy of it lives.
  std::size_t size_bytes = 0;

  /// As `gemm_desc::b` takes it. Empty for a plain tensor, whose later members mean nothing.
  std::optional<packed_layout> layout = std::nullopt;
  source_order order = source_order::n_by_k;  ///< Of the last two extents of `shape`.
  dim k = 0;
  dim n = 0;
  dim matrices = 0;              ///< 1, or for 3-D experts `shape[0]`.
  std::size_t matrix_bytes = 0;  ///< Matrix i starts i times this after `data`.
};

struct open_options {
  /// Reads every tensor once. Without it opening takes no time, and damaged data goes unnoticed.
  bool verify_checksums = true;
};

/// A packed file or folder, mapped. Immutable, cheap to copy, and usable from many threads at once.
/// As with any mapping, the files may be replaced or removed meanwhile, but not rewritten in place.
class TILEPACK_API model {
 public:
  /// Throws `error`: `system_failure` for a file that cannot be read, `unsupported` for a newer
  /// format, and `invalid_argument` for anything damaged or not packed.
  explicit model(const std::string& path, const open_options& options = {});

  /// Copies share their mappings. Moving copies too, so that no object is ever without them.
  model(const model&) = default;
  model& operator=(const model&) = default;
  ~model() = default;

  /// Those of all shards, by name.
  const std::vector<tensor>& tensors() const noexcept;

  /// Null if there is no such tensor.
  const tensor* find(std::string_view name) const noexcept;
  /// Throws `error` if there is no such tensor.
  const tensor& at(std::string_view name) const;

 private:
  std::shared_ptr<const void> state_;
};

}  // namespace v1
}  // namespace file
}  // namespace tilepack
