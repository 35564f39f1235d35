#include "src/cache/install_kernel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include <tilepack/text.hpp>

#include "src/cache/settings.hpp"

namespace tilepack {
namespace {

// perf names an address once, so a kernel in its map is never freed. Guarded by the turn to
// generate.
constinit std::vector<jit::executable_code>* profiled_kernels = nullptr;

// Opened for each line, because the name changes in a forked child.
void add_to_perf_map(const jit::executable_code& code, std::size_t bytes, const std::string& name) {
  if (profiled_kernels == nullptr) profiled_kernels = new std::vector<jit::executable_code>;
  profiled_kernels->push_back(code);
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  const bool written =
      file >= 0 && dprintf(file, "%zx %zx tilepack %s\n",
                           reinterpret_cast<std::uintptr_t>(code.get()), bytes, name.c_str()) > 0;
  const int reason = errno;
  if (file >= 0) close(file);
  if (written) return;
  static_cast<void>(std::fprintf(stderr, "tilepack: TILEPACK_PERF_MAP: cannot write %s: %s\n",
                                 path.c_str(), std::generic_category().message(reason).c_str()));
}

}  // namespace

jit::executable_code install_kernel(std::span<const std::uint8_t> code, isa target,
                                    cache_entry& owner, const std::function<std::string()>& name) {
  const environment asked = process_environment();
  // perf reads its map only for anonymous memory.
  jit::executable_code installed =
      jit::make_executable(code, asked.perf_map ? jit::code_pages::own : jit::code_pages::shared);
  // One line more covers its rounding, and another its reference count.
  owner.code_bytes += code.size() + 2 * jit::code_alignment_bytes;
  count_new_kernel();
  if (!asked.verbose && !asked.perf_map) return installed;

  const std::string full_name = to_string(target) + " " + name();
  if (asked.perf_map) add_to_perf_map(installed, code.size(), full_name);
  if (asked.verbose) {
    static_cast<void>(std::fprintf(stderr, "tilepack: %zu bytes at %p: %s\n", code.size(),
                                   installed.get(), full_name.c_str()));
  }
  return installed;
}

}  // namespace tilepack
