#include "jit/memory/slab.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>

#include <tilepack/error.hpp>

namespace tilepack::jit {
namespace {

constexpr int readable_code = PROT_READ | PROT_EXEC;

int create_memory_file() {
  // Only forbids running the file as a program. Linux 6.3 wants it said, and older ones refuse it.
  constexpr unsigned noexec_seal = 0x8;
  int file = memfd_create("tilepack", MFD_CLOEXEC | noexec_seal);
  if (file < 0 && errno == EINVAL) file = memfd_create("tilepack", MFD_CLOEXEC);
  if (file < 0 || file > STDERR_FILENO) return file;
  // A daemon has closed its standard streams, and whatever it still prints must not become code.
  const int higher = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int reason = errno;
  close(file);
  errno = reason;
  return higher;
}

// Going past the process's limit for files would raise SIGXFSZ.
bool may_grow_a_file_to(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= bytes;
}

}  // namespace

void throw_refusal(const char* call) {
  const int reason = errno;
  throw error(status::system_failure,
              std::string("the system refused memory for generated code (") + call + ": " +
                  std::generic_category().message(reason) + ")");
}

slab::slab(std::size_t bytes) : lines_(lines_for(bytes), line::free), process_(getpid()) {
  try {
    open_file();
    void* view = mmap(nullptr, bytes, readable_code, MAP_SHARED, file_, 0);
    if (view == MAP_FAILED) throw_refusal("mmap");
    view_ = static_cast<std::uint8_t*>(view);
  } catch (...) {
    if (file_ >= 0) close(file_);
    throw;
  }
}

slab::~slab() {
  seal();
  munmap(view_, bytes());
}

void slab::open_file() {
  errno = EFBIG;
  if (!may_grow_a_file_to(bytes())) throw_refusal("ftruncate");
  file_ = create_memory_file();
  if (file_ < 0) throw_refusal("memfd_create");
  if (ftruncate(file_, static_cast<off_t>(bytes())) != 0) throw_refusal("ftruncate");
  if (lseek(file_, mark(), SEEK_SET) != mark()) throw_refusal("lseek");
}

// A host that closes all its descriptors closes this one too, and then reuses its number.
bool slab::owns_file() const noexcept { return lseek(file_, 0, SEEK_CUR) == mark(); }

// A position that no other file has, and that pwrite leaves alone. Asking for it cannot fail.
off_t slab::mark() const noexcept {
  return (off_t{1} << 60) + static_cast<off_t>(reinterpret_cast<std::uintptr_t>(this));
}

void slab::seal() noexcept {
  // Not close(), which would act on a pending pthread_cancel, here where nothing may unwind.
  if (!is_sealed() && owns_file()) syscall(SYS_close, file_);
  file_ = -1;
}

bool slab::find_room(std::size_t lines) {
  if (lines >= least_refused_lines_) return false;
  const auto found = std::search_n(lines_.begin() + static_cast<std::ptrdiff_t>(next_),
                                   lines_.end(), lines, line::free);
  if (found == lines_.end()) {
    least_refused_lines_ = lines;
    return false;
  }
  next_ = static_cast<std::size_t>(found - lines_.begin());
  return true;
}

// Mapping the file again makes QEMU and Valgrind forget the old code, which they would otherwise go
// on running. Threads that run its other kernels see the same bytes before and after.
bool slab::reuse_waiting_lines() {
  if (mmap(view_, bytes(), readable_code, MAP_SHARED | MAP_FIXED, file_, 0) == MAP_FAILED) {
    return false;
  }
  std::replace(lines_.begin(), lines_.end(), line::waiting, line::free);
  next_ = waiting_lines_ = 0;
  least_refused_lines_ = SIZE_MAX;
  return true;
}

const void* slab::add(std::span<const std::uint8_t> code) {
  const std::size_t lines = lines_for(code.size());
  const bool has_room = find_room(lines);
  if (!has_room && is_shared_) {
    seal();
    return nullptr;
  }
  if (!has_room && waiting_lines_ < lines_.size() / 4) return nullptr;
  // The process differs in a child that was made without the fork handlers.
  if (process_ != getpid() || !owns_file() || !may_grow_a_file_to(bytes())) {
    seal();
    return nullptr;
  }
  if (!has_room && !(reuse_waiting_lines() && find_room(lines))) return nullptr;

  const std::size_t offset = next_ * line_bytes;
  errno = ENOSPC;  // if it writes a part
  if (pwrite(file_, code.data(), code.size(), static_cast<off_t>(offset)) != std::ssize(code)) {
    throw_refusal("pwrite");
  }
  std::fill_n(&lines_[next_], lines, line::taken);
  next_ += lines;
  taken_lines_ += lines;
  return view_ + offset;
}

void slab::remove(const void* code, std::size_t bytes) noexcept {
  const auto offset = static_cast<std::size_t>(static_cast<const std::uint8_t*>(code) - view_);
  const std::size_t lines = lines_for(bytes);
  std::fill_n(&lines_[offset / line_bytes], lines, line::waiting);
  taken_lines_ -= lines;
  waiting_lines_ += lines;
}

}  // namespace tilepack::jit
