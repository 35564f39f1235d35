#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/call_inputs.hpp"

namespace tilepack::cli {

/// Holds every way of packing one matrix against the reference. All of it follows from the
/// descriptor, so the descriptor is enough to repeat a failure.
class descriptor_check {
 public:
  /// Throws for a descriptor that is invalid, has run-time fields, or needs over 1 GiB a buffer.
  explicit descriptor_check(const transform_desc& desc);

  /// What went wrong first, or nothing. A read past the end of any input raises SIGSEGV.
  std::string first_fault(isa level) const;

 private:
  using packer = std::function<void(const transform_args&)>;

  std::size_t sums_start_bytes() const;
  void write_outputs(std::byte* outputs, const packer& pack) const;
  std::string compare(std::size_t misalignment_bytes, const packer& pack) const;

  transform_desc desc_;
  call_inputs inputs_;
  // Each holds the destination and then the sums, with margins around both.
  aligned_buffer expected_;
  aligned_buffer actual_;
};

}  // namespace tilepack::cli
