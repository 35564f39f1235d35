// All that the self-check of a matrix reads, made up from its descriptor alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "src/pack/call.hpp"

namespace tilepack::packing {

// Bytes that end where an unreadable page begins, so that reading past them faults.
class guarded_bytes {
 public:
  explicit guarded_bytes(std::size_t count);
  std::span<std::uint8_t> bytes() const { return bytes_; }

 private:
  struct unmap {
    std::size_t mapped_bytes;
    void operator()(void* pages) const noexcept;
  };

  std::unique_ptr<void, unmap> pages_;
  std::span<std::uint8_t> bytes_;
};

class self_check_inputs {
 public:
  // A gathered buffer has the matrix's own rows, last first.
  self_check_inputs(const valid_desc& valid, const transform_bytes& sizes);

  // Without `dst` and `column_sums`.
  transform_args args() const;

 private:
  guarded_bytes source_;
  guarded_bytes scales_;
  guarded_bytes zero_points_;
  guarded_bytes indices_;
};

}  // namespace tilepack::packing
