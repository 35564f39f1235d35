#include "jit/memory/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include <tilepack/error.hpp>

namespace tilepack::jit {
namespace {

// More than the lines of the largest slab, each of which is written at most once.
constexpr off_t most_writes = 1 << 20;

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

// Not close(), which would act on a pending pthread_cancel, where nothing may unwind.
void close_descriptor(int descriptor) { syscall(SYS_close, descriptor); }

}  // namespace

void throw_refusal(const char* call) {
  const int reason = errno;
  throw error(status::system_failure,
              std::string("the system refused memory for generated code (") + call + ": " +
                  std::generic_category().message(reason) + ")");
}

memory_file::memory_file(std::size_t bytes) : bytes_(bytes) {
  errno = EFBIG;
  if (!may_grow_a_file_to(bytes)) throw_refusal("ftruncate");
  descriptor_ = create_memory_file();
  if (descriptor_ < 0) throw_refusal("memfd_create");
  try {
    if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) throw_refusal("ftruncate");
    if (lseek(descriptor_, position_, SEEK_SET) != position_) throw_refusal("lseek");
  } catch (...) {
    close_descriptor(descriptor_);
    throw;
  }
}

// A host that closes all its descriptors closes this one too, and then reuses its number.
memory_file::~memory_file() {
  const off_t position = lseek(descriptor_, 0, SEEK_CUR);
  if (position >= mark() && position < mark() + most_writes) close_descriptor(descriptor_);
}

// The first of `most_writes` positions that no other file has. pwrite leaves the position alone.
off_t memory_file::mark() const noexcept {
  const auto number = reinterpret_cast<std::uintptr_t>(this) / sizeof(memory_file);
  return (off_t{1} << 62) + static_cast<off_t>(number % (1ULL << 41)) * most_writes;
}

bool memory_file::write(std::span<const std::uint8_t> data, std::size_t offset) {
  errno = EBADF;
  if (lseek(descriptor_, 0, SEEK_CUR) != position_) return false;
  // Parent and child share the position, and only one of them can step it to the next number.
  if (lseek(descriptor_, 1, SEEK_CUR) != ++position_) return false;
  errno = ENOSPC;  // if it writes a part, or may not
  return may_grow_a_file_to(bytes_) && pwrite(descriptor_, data.data(), data.size(),
                                              static_cast<off_t>(offset)) == std::ssize(data);
}

std::uint8_t* memory_file::map(std::uint8_t* at, std::size_t offset, std::size_t bytes) const {
  void* view = mmap(at, bytes, PROT_READ | PROT_EXEC, MAP_SHARED | (at != nullptr ? MAP_FIXED : 0),
                    descriptor_, static_cast<off_t>(offset));
  if (view == MAP_FAILED) throw_refusal("mmap");
  return static_cast<std::uint8_t*>(view);
}

}  // namespace tilepack::jit
