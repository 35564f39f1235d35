// Runs the real program on files made for the test.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/file/safetensors.hpp"

namespace tilepack::cli {

using file::data_start_bytes;
using file::dtype;
using file::dtype_of;
using file::file_header;
using file::parse_header;
using file::serialize_header;
using file::tensor_entry;

using strings = std::vector<std::string>;

/// A file's bytes: the length field, then `json`, then `data`.
std::string file_of(const std::string& json, const std::string& data = "");

struct test_tensor {
  std::string name;
  std::string type;
  std::vector<std::uint64_t> shape;
};

/// A safetensors file, read whole.
struct loaded_file {
  explicit loaded_file(std::string contents);

  const tensor_entry& tensor(const std::string& name) const;
  std::string data(const std::string& name) const;
  std::set<std::string> packed_names() const;

  std::string bytes;
  std::size_t data_start;
  file_header header;
};

struct outcome {
  int exit_status = -1;  ///< -1 if a signal ended it.
  int signal = 0;
  long peak_kib = 0;
  std::string out;
  std::string err;
};

testing::AssertionResult contains(const std::string& text, const std::string& part);
/// Exit status 0, and nothing on standard error.
testing::AssertionResult succeeded(const outcome& result);
/// That exit status, nothing on standard output, and one line with `reason` on standard error.
testing::AssertionResult refused(const outcome& result, const std::string& reason, int status = 1);

/// Each test runs in an empty folder of its own.
class program_test : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  static void write_file(const std::string& path, const std::string& bytes);
  static std::string read_file(const std::string& path);
  static std::set<std::string> files();

  /// Writes the file "in", with data that has no zero byte.
  static void write_input(const std::vector<test_tensor>& tensors,
                          const std::map<std::string, std::string>& metadata = {});
  /// Writes "in" with `count` zero matrices of f32, which take no room on the disk.
  static void write_sparse_input(int count, const std::vector<std::uint64_t>& shape = {1024, 1024});

  /// `prepare` runs in the child, just before the program.
  pid_t start(strings arguments, const std::function<void()>& prepare = {}) const;
  outcome finish(pid_t child) const;
  outcome run(const strings& arguments, const std::function<void()>& prepare = {}) const;
  /// Runs a line of `sh`, which finds the program as `tilepack`.
  outcome run_in_shell(const std::string& line) const;
  /// Runs `tilepack pack in out FLAGS`.
  outcome pack(strings flags = {}, const std::function<void()>& prepare = {}) const;
  /// Runs `tilepack unpack out back --force FLAGS`.
  outcome unpack(strings flags = {}) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path previous_folder_;
};

}  // namespace tilepack::cli
