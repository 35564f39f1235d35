// Native entry points into the interpreter, in place of jit/memory/executable_code.cpp.
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <tilepack/error.hpp>

#include "jit/memory/executable_code.hpp"
#include "tests/simulator/enter.hpp"
#include "tests/simulator/kernel.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::size_t thunk_bytes = 64;  // the alignment that make_executable promises
constexpr std::size_t slab_bytes = 1024 * thunk_bytes;

// The code never changes: it reads `target`, so reuse needs no system call.
struct thunk {
  const void* entry = nullptr;
  const kernel* target = nullptr;
};

void write_thunk(std::uint8_t* out, const kernel* const* target) {
  const auto emit = [&out](std::initializer_list<std::uint8_t> bytes) {
    for (const std::uint8_t each : bytes) *out++ = each;
  };
  const auto mov_rax = [&](std::uintptr_t value) {
    emit({0x48, 0xb8});
    std::memcpy(out, &value, sizeof value);
    out += sizeof value;
  };
  emit({0xf3, 0x0f, 0x1e, 0xfa});  // endbr64
  mov_rax(reinterpret_cast<std::uintptr_t>(target));
  emit({0xff, 0x30});  // push qword [rax]: the seventh argument, which also aligns the stack
  mov_rax(reinterpret_cast<std::uintptr_t>(&enter));
  emit({0xff, 0xd0});  // call rax
  emit({0x58});        // pop rax
  emit({0xc3});        // ret
}

class thunk_pool {
 public:
  thunk* acquire(const kernel* target) {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) add_slab();
    thunk* taken = free_.front();
    free_.pop_front();
    taken->target = target;
    return taken;
  }

  void release(thunk* returned) {
    const std::lock_guard lock(mutex_);
    returned->target = nullptr;
    free_.push_back(returned);
  }

 private:
  void add_slab() {
    void* slab =
        mmap(nullptr, slab_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED) throw error(status::system_failure, "mmap refused simulator thunks");
    const std::size_t first = all_.size();
    for (std::size_t offset = 0; offset < slab_bytes; offset += thunk_bytes) {
      std::uint8_t* entry = static_cast<std::uint8_t*>(slab) + offset;
      all_.push_back({.entry = entry});
      write_thunk(entry, &all_.back().target);
    }
    if (mprotect(slab, slab_bytes, PROT_READ | PROT_EXEC) != 0) {
      throw error(status::system_failure, "mprotect refused simulator thunks");
    }
    for (std::size_t i = first; i < all_.size(); ++i) free_.push_back(&all_[i]);
  }

  std::mutex mutex_;
  std::deque<thunk> all_;
  std::deque<thunk*> free_;  // Oldest first, so that a stale call most likely finds no kernel.
};

thunk_pool& pool() {
  // Never destroyed: static objects may hold kernels until the process ends.
  static auto* const shared = new thunk_pool;
  return *shared;
}

class callable_kernel {
 public:
  explicit callable_kernel(std::span<const std::uint8_t> bytes)
      : code_(bytes), thunk_(pool().acquire(&code_)) {}
  callable_kernel(const callable_kernel&) = delete;
  callable_kernel& operator=(const callable_kernel&) = delete;
  ~callable_kernel() { pool().release(thunk_); }

  const void* entry() const { return thunk_->entry; }

 private:
  kernel code_;
  thunk* thunk_;
};

}  // namespace
}  // namespace tilepack::simulator

namespace tilepack::jit {

executable_code make_executable(std::span<const std::uint8_t> code, code_pages /*pages*/) {
  const auto owner = std::make_shared<const simulator::callable_kernel>(code);
  return {owner, owner->entry()};
}

}  // namespace tilepack::jit
