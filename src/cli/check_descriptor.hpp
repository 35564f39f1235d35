#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"

namespace tilepack::cli {

/// Holds every way of packing one matrix against the reference. All of it follows from the
/// descriptor, so the descriptor is enough to repeat a failure.
class descriptor_check {
 public:
  /// Throws for a descriptor that is invalid, has run-time fields or column sums, or needs over 1
  /// GiB a buffer.
  explicit descriptor_check(const transform_desc& desc);

  /// What went wrong first, or nothing. A read past the source's end raises SIGSEGV.
  std::string first_fault(isa level) const;

 private:
  std::byte* source() const;
  std::string compare(std::size_t misalignment_bytes, const std::function<void(void*)>& pack) const;

  transform_desc desc_;
  std::size_t source_bytes_;
  std::size_t required_bytes_;
  aligned_buffer source_pages_;
  aligned_buffer expected_;
  aligned_buffer actual_;
};

}  // namespace tilepack::cli
