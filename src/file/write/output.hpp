#pragma once

#include <sys/stat.h>

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "src/file/open_file.hpp"
#include "src/file/write/staging_folder.hpp"

namespace tilepack::file {

/// What an output may take the place of. Each includes those before it.
enum class replaceable { empty_file, packed_file, any_file };

struct output_request {
  std::string path;
  replaceable may_replace;
  std::vector<struct stat> inputs{};  ///< Never replaced, whatever they are called.
  std::vector<std::string>
      names{};  ///< The files of a folder, shards first. None: the output is one file.
};

/// A file or folder that appears whole or not at all. What was at its path stays until `commit`.
class output {
 public:
  /// Throws `failure` unless the path is new or of the right kind, and a file may be replaced.
  explicit output(output_request request);

  /// A file of the folder, or for a single file that one, filled with zeros.
  const open_file& create(const std::string& name, std::uint64_t size_bytes);

  /// Throws `failure` unless each file of an existing folder has the name of one of the output's,
  /// and may be replaced or is the same as the one that was created.
  void check_folder() const;

  /// Throws `failure` if something that would have been refused has appeared since.
  void commit();

 private:
  bool is_folder() const { return !request_.names.empty(); }
  void check_file(const std::filesystem::path& file, const std::string& shown) const;
  std::filesystem::path checked_target() const;
  std::filesystem::path checked_folder() const;
  void commit_file();
  void commit_folder();

  output_request request_;
  std::filesystem::path target_;
  staging_folder staging_;
  std::deque<open_file> files_;
};

}  // namespace tilepack::file
