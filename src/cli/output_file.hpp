#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "src/cli/input_file.hpp"
#include "src/cli/temporary_file.hpp"

namespace tilepack::cli {

/// What an output may take the place of. Each includes those before it.
enum class replaceable { empty_file, packed_file, any_file };

/// A file that appears whole or not at all. What was at its path stays until `commit`.
class output_file {
 public:
  /// Throws `failure` unless `path` is new, or a writable regular file that `may_replace` covers
  /// and that is not `input`.
  output_file(std::string path, replaceable may_replace, const input_file* input = nullptr);

  void write(std::span<const std::byte> bytes);
  /// Throws `failure` if a file that the constructor would refuse has appeared since.
  void commit();

 private:
  void check_replaceable(const std::filesystem::path& file) const;
  std::filesystem::path checked_target() const;

  std::string path_;
  replaceable may_replace_;
  const input_file* input_;
  std::filesystem::path target_;
  temporary_file temporary_;
};

}  // namespace tilepack::cli
