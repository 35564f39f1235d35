// Everything that a call of a descriptor reads, made up from the descriptor alone.
#pragma once

#include <cstddef>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"

namespace tilepack::cli {

/// Bytes that end where an unreadable page begins.
class guarded_bytes {
 public:
  explicit guarded_bytes(std::size_t size_bytes);
  std::span<std::byte> bytes() const;

 private:
  std::size_t size_bytes_;
  aligned_buffer pages_;
};

class call_inputs {
 public:
  /// Throws for a descriptor that is invalid or needs over 1 GiB a buffer.
  explicit call_inputs(const transform_desc& desc);

  /// For the whole matrix, without `dst` and `column_sums`.
  const transform_args& args() const { return args_; }
  const transform_bytes& sizes() const { return sizes_; }

 private:
  transform_args args_;
  transform_bytes sizes_;
  guarded_bytes source_;
  guarded_bytes scales_;
  guarded_bytes zero_points_;
  guarded_bytes indices_;
};

}  // namespace tilepack::cli
