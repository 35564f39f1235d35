// Multiplying by a packed or a plain matrix.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>
#include <tilepack/gemm_descriptor.hpp>
#include <tilepack/kernel_info.hpp>
#include <tilepack/options.hpp>
#include <utility>

namespace tilepack {
inline namespace v1 {

/// What `gemm` and `matmul` have in common. Both are immutable, cheap to copy, and usable from any
/// number of threads at once. A call touches no byte outside the elements of A, B and C, the rest
/// of a packed B's last group, whose values do not matter, the stage's operands and the scratch.
class TILEPACK_API multiplication {
 public:
  /// Copies share their code. Moving copies too, so that no object is ever without it.
  multiplication(const multiplication&) = default;
  multiplication& operator=(const multiplication&) = default;
  ~multiplication() = default;

  /// The size of `scratch`: enough for any call, whatever its shape, range and batch.
  std::size_t scratch_bytes() const noexcept;

  /// Each buffer's last byte plus one, for the whole product of `args.shape`. Throws `error` if
  /// the shape is invalid or missing.
  gemm_sizes sizes(const gemm_args& args = {}) const;

  /// The highest level that these types use: `avx512` at most for f32. Few rows may take a lower
  /// one, as `inspect()` shows.
  isa selected_isa() const noexcept;

  /// Why no higher level runs: a ceiling, the CPU, or what the operating system refused. Empty if
  /// none has anything more for this job.
  std::string why_no_better_isa() const;

  /// The plan, and the kernel that runs the descriptor's product, or else its largest.
  kernel_info inspect() const;

  /// The whole product, with no lock, allocation or system call. The buffers are trusted. It aborts
  /// with a message if the descriptor needs a shape or any operand.
  void execute(const void* a, const void* b, void* c, void* scratch) const noexcept;

  /// The general form. It aborts with a message for an invalid shape, range or operand, or a null
  /// pointer.
  void execute(const gemm_args& args) const noexcept;

  /// The checked twin: throws `error` for those, with nothing written. It also refuses a buffer
  /// that `available` shows to be short, and a C or scratch that overlaps another buffer.
  void execute(const gemm_args& args, const gemm_sizes& available) const;

 protected:
  explicit multiplication(std::shared_ptr<const void> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<const void> state_;
};

/// Multiplies by a B that is already packed.
class TILEPACK_API gemm : public multiplication {
 public:
  /// Validates `desc`, then generates its kernels or finds them in the cache. Throws `error` if
  /// `desc`, `opts` or a TILEPACK_ environment variable is invalid, and as `options` says.
  explicit gemm(const gemm_desc& desc, const options& opts = {});

  /// The layout of a B of type `b` that this CPU multiplies fastest by an A of type `a`, for any K
  /// and N. Any CPU can use it, and asking changes nothing. With a float A and a 4- or 8-bit B it
  /// has `scales`, whose members may be changed. Throws `error` for types that are not multiplied.
  static packed_layout preferred_layout(data_type a, data_type b, const options& opts = {});

  /// What `inspect()` would give on a CPU of that level, which this one need not be.
  static kernel_info inspect(const gemm_desc& desc, isa level);
  using multiplication::inspect;
};

/// Multiplies by a plain B: packs a cache-sized block, multiplies, and goes on.
class TILEPACK_API matmul : public multiplication {
 public:
  /// As the constructor of `gemm`.
  explicit matmul(const matmul_desc& desc, const options& opts = {});

  /// As that of `gemm`.
  static kernel_info inspect(const matmul_desc& desc, isa level);
  using multiplication::inspect;
};

/// Null if multiplications may use AMX, or else why not, as a static string. The first call, like
/// the first multiplication that wants AMX, asks the operating system for permission.
TILEPACK_API const char* why_no_amx() noexcept;

/// After calls with `keep_tiles`, gives the calling thread's AMX tiles back as those calls found
/// them: released, or in another library's configuration. Otherwise it does nothing.
TILEPACK_API void release_tiles() noexcept;

}  // namespace v1
}  // namespace tilepack
