#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "src/cli/temporary_file.hpp"

namespace tilepack::cli {

/// A file that appears whole or not at all. What was at its path stays until `commit`.
class output_file {
 public:
  /// Throws `failure` if `path` is the input, or anything but a writable regular file or a new one.
  explicit output_file(const std::string& path, const std::string& input_path = "");

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  std::filesystem::path target_;
  temporary_file temporary_;
};

}  // namespace tilepack::cli
