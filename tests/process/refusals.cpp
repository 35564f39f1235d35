#include "tests/process/refusals.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>

#include "tests/process/sanitizers.hpp"

namespace tilepack::test {
namespace {

constinit refusal_plan active_plan;
constinit long calls = 0;
constinit long heap_blocks = 0;
constinit std::size_t mapped = 0;
constinit bool writable_code = false;

bool refuses(std::string_view call) {
  if (call != active_plan.call) return false;
  const long number = calls++;
  if (active_plan.from_then_on ? number < active_plan.first : number != active_plan.first) {
    return false;
  }
  errno = ENOMEM;
  return true;
}

void note_protection(int protection) {
  if ((protection & PROT_WRITE) != 0 && (protection & PROT_EXEC) != 0) writable_code = true;
}

}  // namespace

refusing::refusing(const refusal_plan& plan) {
  active_plan = plan;
  calls = 0;
}
refusing::~refusing() { active_plan = {}; }

long calls_seen() { return calls; }
long live_heap_blocks() { return heap_blocks; }
std::size_t mapped_bytes() { return mapped; }
bool was_asked_for_writable_code() { return writable_code; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap
extern "C" {

int __real_memfd_create(const char* name, unsigned flags);
int __real_ftruncate(int file, off_t bytes);
off_t __real_lseek(int file, off_t offset, int origin);
void* __real_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void* at, std::size_t bytes);
int __real_mprotect(void* at, std::size_t bytes, int protection);
ssize_t __real_pwrite(int file, const void* data, std::size_t bytes, off_t offset);

int __wrap_memfd_create(const char* name, unsigned flags) {
  errno = EPERM;
  if (active_plan.no_memory_files || refuses("memfd_create")) return -1;
  return __real_memfd_create(name, flags);
}

int __wrap_ftruncate(int file, off_t bytes) {
  return refuses("ftruncate") ? -1 : __real_ftruncate(file, bytes);
}

// Asking an open file for its position cannot fail.
off_t __wrap_lseek(int file, off_t offset, int origin) {
  return origin == SEEK_SET && refuses("lseek") ? -1 : __real_lseek(file, offset, origin);
}

void* __wrap_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  note_protection(protection);
  if (refuses("mmap")) return MAP_FAILED;
  void* result = __real_mmap(at, bytes, protection, flags, file, offset);
  if (result != MAP_FAILED && (flags & MAP_FIXED) == 0) mapped += bytes;
  return result;
}

int __wrap_munmap(void* at, std::size_t bytes) {
  const int result = __real_munmap(at, bytes);
  if (result == 0) mapped -= bytes;
  return result;
}

int __wrap_mprotect(void* at, std::size_t bytes, int protection) {
  note_protection(protection);
  return refuses("mprotect") ? -1 : __real_mprotect(at, bytes, protection);
}

ssize_t __wrap_pwrite(int file, const void* data, std::size_t bytes, off_t offset) {
  return refuses("pwrite") ? -1 : __real_pwrite(file, data, bytes, offset);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace tilepack::test

// ThreadSanitizer's own operators cannot be replaced.
#ifndef TILEPACK_THREAD_SANITIZER

[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  void* memory = tilepack::test::refuses("new") ? nullptr : std::malloc(bytes != 0 ? bytes : 1);
  if (memory != nullptr) ++tilepack::test::heap_blocks;
  return memory;
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (memory != nullptr) --tilepack::test::heap_blocks;
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  operator delete(memory);
}

#endif
