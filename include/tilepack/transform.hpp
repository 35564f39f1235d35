#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack {
inline namespace v1 {

/// Everything that one call can be given.
struct transform_args {
  const void* src = nullptr;  ///< Element (0, 0) of the source, whatever the window.
  void* dst = nullptr;        ///< Element (0, 0) of the destination, whatever the window.
  run_time_shape shape{};
  matrix_window window{};

  /// The sum of column 0, whatever the window; ignored unless the descriptor has `column_sums`.
  /// A window whose `k_begin` is 0 sets the sums of its columns, and any other adds to them, so
  /// windows that share columns must take turns. Sums wrap at 32 bits and need no alignment.
  std::int32_t* column_sums = nullptr;
};

/// A look inside a kernel. The plan's wording is for people and may change.
struct kernel_info {
  std::string plan;
  std::vector<std::uint8_t> code;  ///< Machine code, then its tables. Empty for `isa::reference`.
  const void* address = nullptr;   ///< Where it runs. Objects that share a kernel agree on it.
};

/// Packs matrices. Immutable, cheap to copy, and usable from any number of threads at once.
///
/// A call reads the K x N source elements and writes the packed elements and their zero padding.
/// Column sums aside, it touches no other byte, and its pointers need no alignment.
class TILEPACK_API transform {
 public:
  /// Validates `desc`, then generates its kernel or finds it in the cache. Throws `error`.
  explicit transform(const transform_desc& desc, const options& opts = {});

  // Moving copies, so that no object is ever without a kernel.
  transform(const transform&) = default;
  transform& operator=(const transform&) = default;
  ~transform() = default;

  /// Sizes by arithmetic alone. `required_bytes` is the last byte written plus one,
  /// `source_bytes` the last byte read plus one, and `padded_bytes` the destination with its last
  /// row and panel whole. `column_sums_bytes` ends with the last sum written, and is 0 without
  /// sums. They throw `error` if `desc` is invalid or has `at_run_time` fields.
  static std::size_t required_bytes(const transform_desc& desc);
  static std::size_t source_bytes(const transform_desc& desc);
  static std::size_t padded_bytes(const transform_desc& desc);
  static std::size_t column_sums_bytes(const transform_desc& desc);

  /// The same for this object. With `at_run_time` fields they abort with a message.
  std::size_t required_bytes() const noexcept;
  std::size_t source_bytes() const noexcept;
  std::size_t padded_bytes() const noexcept;
  std::size_t column_sums_bytes() const noexcept;

  /// The same for one call's shape and window (`padded_bytes` is always the whole matrix's).
  /// The pointers are not looked at. They throw `error` if the shape or window is invalid.
  std::size_t required_bytes(const transform_args& args) const;
  std::size_t source_bytes(const transform_args& args) const;
  std::size_t padded_bytes(const transform_args& args) const;
  std::size_t column_sums_bytes(const transform_args& args) const;

  /// The descriptor as it was given.
  const transform_desc& desc() const noexcept;

  /// What runs: `reference`, `avx2`, `avx512` or `avx512_bf16`. The other levels add nothing that
  /// packing can use, and run as the nearest of these below them.
  isa selected_isa() const noexcept;

  /// The plan and code of the kernel that packs the whole matrix.
  kernel_info inspect() const;

  /// Packs the whole matrix, with no lock, allocation or system call. The buffers are trusted.
  /// With `at_run_time` fields or `column_sums` it aborts with a message.
  void execute(const void* src, void* dst) const noexcept { pack_whole_(src, dst, state_.get()); }

  /// The checked twin: throws `error`, with nothing written, for a null, short or overlapping
  /// buffer, or for `at_run_time` fields or `column_sums`.
  void execute(const void* src, std::size_t src_bytes, void* dst, std::size_t dst_bytes) const;

  /// Packs a window of a matrix whose shape may come with the call, with no lock, allocation or
  /// system call. The buffers are trusted. An invalid shape or window aborts with a message.
  void execute(const transform_args& args) const noexcept;

  /// The checked twin: throws `error`, with nothing written, for an invalid shape or window, or a
  /// null, short or overlapping buffer. Sizes count from the pointers in `args`.
  void execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
               std::size_t sums_bytes = 0) const;

 private:
  std::shared_ptr<const void> state_;
  // Held here so that a tiny block costs one indirect call.
  void (*pack_whole_)(const void* src, void* dst, const void* state) noexcept;
};

}  // namespace v1
}  // namespace tilepack
