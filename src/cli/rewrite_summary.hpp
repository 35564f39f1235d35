// What `pack` or `unpack` did, and its text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/file/write/model_writer.hpp"

namespace tilepack::cli {

struct rewrite_summary {
  std::string verb;  ///< "pack" or "unpack".
  std::string input_path;
  std::string output_path;
  bool verified = false;
  bool is_dry_run = false;
  bool has_checksums = true;
  std::vector<file::tensor_job> jobs{};  ///< Their files are closed.
  std::vector<std::string> side_files{};
  std::vector<std::string> left_out{};
  std::optional<data_type> converted_to{};  ///< The `--type` of `pack`.
  std::size_t made_tensors = 0;
  std::size_t converted_tensors = 0;
  std::size_t copied_tensors = 0;
  std::uint64_t made_from_bytes = 0;
  std::uint64_t input_bytes = 0;  ///< These two count the safetensors files.
  std::uint64_t file_bytes = 0;
  file::kernel_figures kernels{};
  double seconds = 0;

  /// The job with the largest relative error. Null if none has any.
  const file::tensor_job* worst() const;
};

/// One line, after those that list a dry run's tensors, and what could not be given back or copied.
void print_text(std::ostream& out, const rewrite_summary& done);

}  // namespace tilepack::cli
