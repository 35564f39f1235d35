#pragma once

#include <filesystem>
#include <string>

#include "src/cli/file_descriptor.hpp"

namespace tilepack::cli {

/// A new file that is removed unless it is renamed: by the destructor, or when a signal ends the
/// process. It takes over those signals, so only one may exist at a time.
class temporary_file {
 public:
  explicit temporary_file(const std::filesystem::path& folder);
  temporary_file(const temporary_file&) = delete;
  temporary_file& operator=(const temporary_file&) = delete;
  ~temporary_file();

  int descriptor() const { return file_.get(); }

  /// Keeps the file, in place of `target`. From here on the signals are held back: the work is
  /// done, and the exit status should say so.
  void rename_to(const std::filesystem::path& target);
  /// The same, in one step with the test that nothing is at `target`. Returns false if something
  /// is, or if the file system cannot do that.
  bool rename_if_absent(const std::filesystem::path& target);

 private:
  std::string path_;
  file_descriptor file_;
};

}  // namespace tilepack::cli
