// Stands between a program and its heap and system calls, to count them and make them fail.
// For one thread only.
#pragma once

#include <cstddef>
#include <string_view>

namespace tilepack::test {

struct refusal_plan {
  // "new", "memfd_create", "ftruncate", "lseek", "mmap", "mprotect" or "pwrite".
  std::string_view call;
  long first = 0;  // how many such calls succeed before one fails
  bool from_then_on = false;
  bool no_memory_files = false;  // besides, `memfd_create` always fails
};

// The plan holds while this object lives.
class refusing {
 public:
  explicit refusing(const refusal_plan& plan);
  refusing(const refusing&) = delete;
  refusing& operator=(const refusing&) = delete;
  ~refusing();
};

// How often the latest plan's call was made, whether or not it failed.
long calls_seen();

long live_heap_blocks();
std::size_t mapped_bytes();
bool was_asked_for_writable_code();

}  // namespace tilepack::test
