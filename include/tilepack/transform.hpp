// Packing and unpacking.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>
#include <tilepack/kernel_info.hpp>
#include <tilepack/options.hpp>
#include <tilepack/threads.hpp>
#include <vector>

namespace tilepack {
namespace packing {
struct binding;
}

inline namespace v1 {

/// Whether a call should leave the packed matrix in the caches. No hint changes a byte of it.
enum class store_hint : unsigned {
  by_size = 0,  ///< Streams a matrix that would fill much of the last-level cache.
  cached,       ///< It is read next: never streams.
  streaming,    ///< It is not read soon: streams whole tiles wherever their alignment allows.
};

/// Everything that one call can be given. No pointer needs alignment. One for a stage that
/// the descriptor lacks is refused.
struct transform_args {
  const void* src = nullptr;  ///< The start of the matrix that is read, whatever the window.
  void* dst = nullptr;        ///< The start of the matrix that is written, whatever the window.
  run_time_shape shape{};
  matrix_window window{};

  /// The sum of column 0, whatever the window, for `sums_place::own_array`. Wherever sums go, a
  /// window whose `k_begin` is 0 sets those of its columns, and any other adds to them, so windows
  /// that share columns must take turns. Sums wrap at 32 bits.
  std::int32_t* column_sums = nullptr;

  /// The starts of these arrays, whatever the window, in the types that the descriptor names.
  /// There is an index for each stored row: K of them for `k_by_n`, and N for `n_by_k`.
  /// With a GPTQ source, `indices` is its `g_idx`: K of s32, which must be in order.
  const void* scales = nullptr;
  const void* zero_points = nullptr;
  const void* indices = nullptr;

  /// With `gather`: the stored rows in the plain buffer, so every index is below this. Size queries
  /// and the checked call need it, and count every one of those rows.
  dim source_rows = automatic;

  /// The plain buffer holds the window alone, as when one token is appended: it starts with
  /// element (`k_begin`, `n_begin`), and its stored rows are as long as the window's. Packing
  /// such a window past 0 is refused on a run-time axis whose extent moves the packed elements.
  bool plain_is_window = false;

  store_hint stores = store_hint::by_size;

  thread_pool threads{};  ///< Shares a large window, by whole panels.
};

/// The size of each buffer in `transform_args`, counted from its pointer. One that the call does
/// not use has 0.
struct transform_bytes {
  std::size_t src = 0;
  std::size_t dst = 0;
  std::size_t column_sums = 0;
  std::size_t scales = 0;
  std::size_t zero_points = 0;
  std::size_t indices = 0;
};

/// Packs or unpacks matrices. Immutable, cheap to copy, and usable from many threads at once.
///
/// A call reads the K x N source elements and writes the packed elements and their zero padding.
/// The operands of its stages aside, it touches no other byte.
class TILEPACK_API transform {
 public:
  /// Validates `desc`, then generates its kernel or finds it in the cache. Throws `error` if
  /// `desc`, `opts` or a TILEPACK_ environment variable is invalid, and as `options` says.
  explicit transform(const transform_desc& desc, const options& opts = {});

  /// Copies share their code. Moving copies too, so that no object is ever without it.
  transform(const transform&) = default;
  transform& operator=(const transform&) = default;
  ~transform() = default;

  /// Sizes by arithmetic alone. `required_bytes` is the last byte written plus one,
  /// `source_bytes` the last byte read plus one, and `padded_bytes` the packed matrix with its last
  /// row, panel and block whole. `column_sums_bytes` is 0 unless sums have their own array. They
  /// throw `error` if `desc` is invalid, has `at_run_time` fields, or gathers the buffer in
  /// question.
  static std::size_t required_bytes(const transform_desc& desc);
  static std::size_t source_bytes(const transform_desc& desc);
  static std::size_t padded_bytes(const transform_desc& desc);
  static std::size_t column_sums_bytes(const transform_desc& desc);

  /// The same for this object. Where those throw, these abort with a message.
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

  /// What every buffer of that call needs, up to the last byte touched. Throws as those do.
  transform_bytes buffer_bytes(const transform_args& args = {}) const;

  /// The descriptor as it was given, with its implied types named.
  const transform_desc& desc() const noexcept;

  /// What runs: `reference`, `avx2`, `avx512` or `avx512_bf16`. The other levels add nothing that
  /// packing can use, and run as the nearest of these below them.
  isa selected_isa() const noexcept;

  /// Why no higher level runs: a ceiling, the CPU, or what the operating system refused. Empty if
  /// none has anything more for this job.
  std::string why_no_better_isa() const;

  /// The plan, masks and code of the kernel that packs the whole matrix.
  kernel_info inspect() const;

  /// The same for a CPU of that level with this one's caches, whatever this CPU and the ceilings
  /// allow. Nothing is installed, so `address` is null. Throws `error` if an argument is invalid.
  static kernel_info inspect(const transform_desc& desc, isa level);

  /// Packs the whole matrix, with no lock, allocation or system call. The buffers are trusted.
  /// If the descriptor needs any more of `transform_args`, it aborts with a message.
  void execute(const void* src, void* dst) const noexcept { pack_whole_(src, dst, state_.get()); }

  /// The checked twin: throws `error`, with nothing written, for a null, short or overlapping
  /// buffer, or if the descriptor needs any more of `transform_args`.
  void execute(const void* src, std::size_t src_bytes, void* dst, std::size_t dst_bytes) const;

  /// Packs a window of a matrix whose shape may come with the call, with no lock, allocation or
  /// system call. The buffers are trusted. An invalid shape, window or operand aborts with a
  /// message.
  void execute(const transform_args& args) const noexcept;

  /// The checked twin: throws `error`, with nothing written, for an invalid shape, window or index,
  /// or a null, short or overlapping buffer. Sizes count from the pointers in `args`.
  void execute(const transform_args& args, const transform_bytes& sizes) const;

  /// The same for a call without scales, zero points or indices.
  void execute(const transform_args& args, std::size_t src_bytes, std::size_t dst_bytes,
               std::size_t sums_bytes = 0) const;

 private:
  friend struct packing::binding;

  std::shared_ptr<const void> state_;
  // Held here so that a tiny block costs one indirect call.
  void (*pack_whole_)(const void* src, void* dst, const void* state) noexcept;
  isa max_isa_;
};

}  // namespace v1
}  // namespace tilepack
