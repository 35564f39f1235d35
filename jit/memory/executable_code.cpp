#include "jit/memory/executable_code.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <system_error>

#include <tilepack/error.hpp>

namespace tilepack::jit {
namespace {

[[noreturn]] void throw_refusal(const char* call) {
  const std::string reason = std::generic_category().message(errno);
  throw error(status::system_failure,
              std::string("the system refused memory for generated code (") + call + ": " + reason +
                  "); options.max_isa = reference needs none");
}

}  // namespace

executable_code make_executable(std::span<const std::uint8_t> code) {
  const std::size_t bytes = code.size();
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw_refusal("mmap");
  std::shared_ptr<void> owner(pages, [bytes](void* mapped) { munmap(mapped, bytes); });
  std::memcpy(pages, code.data(), bytes);
  if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0) throw_refusal("mprotect");
  return owner;
}

}  // namespace tilepack::jit
