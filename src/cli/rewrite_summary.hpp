// What `pack` or `unpack` did, and its text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>
#include <vector>

#include "src/cli/packed_format.hpp"

namespace tilepack::cli {

struct rewrite_summary {
  std::string verb;  ///< "pack" or "unpack".
  std::string input_path;
  std::string output_path;
  bool verified = false;
  std::vector<tensor_job> jobs{};
  std::optional<data_type> converted_to{};  ///< The `--type` of `pack`.
  std::size_t made_tensors = 0;
  std::size_t converted_tensors = 0;
  std::size_t copied_tensors = 0;
  std::uint64_t made_from_bytes = 0;
  std::uint64_t file_bytes = 0;
  isa lowest_isa = isa::best;  ///< If any tensor was made.
  double kernel_seconds = 0;
  double seconds = 0;
};

/// One line, after those that say which types `unpack` could not give back.
void print_text(std::ostream& out, const rewrite_summary& done);

}  // namespace tilepack::cli
