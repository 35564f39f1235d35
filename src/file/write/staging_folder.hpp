#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tilepack::file {

/// A hidden folder in which an output is made. It is removed by the destructor, or when a signal
/// ends the process. It takes over those signals, so only one may exist at a time.
class staging_folder {
 public:
  /// `names` are the files of an output that is a folder.
  staging_folder(const std::filesystem::path& parent, const std::vector<std::string>& names);
  staging_folder(const staging_folder&) = delete;
  staging_folder& operator=(const staging_folder&) = delete;
  ~staging_folder();

  /// Where the output is made, and where a folder that it replaces is put.
  std::filesystem::path fresh() const { return root_ / "new"; }
  std::filesystem::path replaced() const { return root_ / "old"; }

  /// Nothing is removed after all.
  void keep();

 private:
  std::filesystem::path root_;
  std::vector<std::string> paths_;
};

/// For the calling thread. Only the one that creates files may clean up after a signal, and once
/// its work is done the exit status should say so.
void hold_back_signals();

}  // namespace tilepack::file
