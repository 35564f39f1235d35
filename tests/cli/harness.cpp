#include "tests/cli/harness.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace tilepack::cli {
namespace {

namespace fs = std::filesystem;

// Appends `tensors` to an empty header, and returns the size of their data.
std::uint64_t lay_out(const std::vector<test_tensor>& tensors, file_header& header) {
  std::uint64_t offset_bytes = 0;
  for (const test_tensor& tensor : tensors) {
    const auto known = file::find_dtype(tensor.type);
    if (!known) throw std::invalid_argument("no type " + tensor.type);
    const dtype type = *known;
    std::uint64_t bits = type.bits;
    for (const std::uint64_t extent : tensor.shape) bits *= extent;
    header.tensors.push_back({tensor.name, type, tensor.shape, offset_bytes, bits / 8});
    offset_bytes += bits / 8;
  }
  return offset_bytes;
}

void redirect(int descriptor, const fs::path& path) {
  ::dup2(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), descriptor);
}

testing::AssertionResult unexpected(const outcome& result) {
  return testing::AssertionFailure()
         << "exit status " << result.exit_status << ", signal " << result.signal
         << "\nout: " << result.out << "\nerr: " << result.err;
}

}  // namespace

std::string file_of(const std::string& json, const std::string& data) {
  std::string bytes;
  for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(json.size() >> shift);
  return bytes + json + data;
}

loaded_file::loaded_file(std::string contents)
    : bytes(std::move(contents)),
      data_start(data_start_bytes(bytes, bytes.size())),
      header(parse_header(bytes, bytes.size())) {}

const tensor_entry& loaded_file::tensor(const std::string& name) const {
  for (const tensor_entry& entry : header.tensors) {
    if (entry.name == name) return entry;
  }
  throw std::out_of_range("no tensor " + name);
}

std::string loaded_file::data(const std::string& name) const {
  return bytes.substr(data_start + tensor(name).offset_bytes, tensor(name).size_bytes);
}

std::set<std::string> loaded_file::packed_names() const {
  std::set<std::string> names;
  for (const tensor_entry& entry : header.tensors) {
    if (header.metadata.contains("tilepack.tensor." + entry.name)) names.insert(entry.name);
  }
  return names;
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no `" << part << "` in: " << text;
}

testing::AssertionResult succeeded(const outcome& result) {
  if (result.exit_status == 0 && result.err.empty()) return testing::AssertionSuccess();
  return unexpected(result);
}

testing::AssertionResult refused(const outcome& result, const std::string& reason, int status) {
  const bool one_line =
      result.err.starts_with("tilepack: ") && result.err.find('\n') + 1 == result.err.size();
  if (result.exit_status != status || !result.out.empty() || !one_line) return unexpected(result);
  return contains(result.err, reason);
}

void program_test::SetUp() {
  std::string root = fs::temp_directory_path() / "tilepack-test-XXXXXX";
  ASSERT_NE(::mkdtemp(root.data()), nullptr);
  root_ = fs::absolute(root);
  previous_folder_ = fs::current_path();
  fs::create_directory(root_ / "files");
  fs::current_path(root_ / "files");
}

void program_test::TearDown() {
  fs::current_path(previous_folder_);
  fs::remove_all(root_);
}

void program_test::write_file(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string program_test::read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::set<std::string> program_test::files() {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(".")) names.insert(entry.path().filename());
  return names;
}

void program_test::write_input(const std::vector<test_tensor>& tensors,
                               const std::map<std::string, std::string>& metadata) {
  file_header header{metadata, {}};
  std::string data(lay_out(tensors, header), '\0');
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = static_cast<char>(1 + i % 251);
  write_file("in", serialize_header(header) + data);
}

void program_test::write_sparse_input(int count, const std::vector<std::uint64_t>& shape) {
  std::vector<test_tensor> tensors(static_cast<std::size_t>(count), {"", "F32", shape});
  for (std::size_t i = 0; i < tensors.size(); ++i) tensors[i].name = std::to_string(i);
  file_header header;
  const std::uint64_t data_bytes = lay_out(tensors, header);
  write_file("in", serialize_header(header));
  fs::resize_file("in", fs::file_size("in") + data_bytes);
}

pid_t program_test::start(strings arguments, const std::function<void()>& prepare) const {
  arguments.insert(arguments.begin(), TILEPACK_PROGRAM);
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child > 0) return child;
  redirect(STDOUT_FILENO, root_ / "stdout");
  redirect(STDERR_FILENO, root_ / "stderr");
  if (prepare) prepare();
  ::execv(argv[0], argv.data());
  ::_exit(127);
}

outcome program_test::finish(pid_t child) const {
  int status = 0;
  rusage usage{};
  EXPECT_EQ(::wait4(child, &status, 0, &usage), child);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          usage.ru_maxrss, read_file(root_ / "stdout"), read_file(root_ / "stderr")};
}

outcome program_test::run(const strings& arguments, const std::function<void()>& prepare) const {
  return finish(start(arguments, prepare));
}

outcome program_test::run_in_shell(const std::string& line) const {
  const std::string script = R"(tilepack() { "$0" "$@"; }; )" + line;
  return run({},
             [&] { ::execl("/bin/sh", "sh", "-c", script.c_str(), TILEPACK_PROGRAM, nullptr); });
}

outcome program_test::pack(strings flags, const std::function<void()>& prepare) const {
  flags.insert(flags.begin(), {"pack", "in", "out"});
  return run(flags, prepare);
}

outcome program_test::unpack(strings flags) const {
  flags.insert(flags.begin(), {"unpack", "out", "back", "--force"});
  return run(flags);
}

}  // namespace tilepack::cli
