#include "jit/memory/executable_code.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#include <tilepack/error.hpp>

#include "jit/memory/slab.hpp"

namespace tilepack::jit {
namespace {

// Each new slab is half as large as the open ones together, so that they need few descriptors.
constexpr std::size_t least_slab_bytes = 256 << 10;
constexpr std::size_t most_slab_bytes = 16 << 20;

using slab_list = std::list<slab>;

struct slab_pool {
  slab_list open;
  slab_list sealed;

  // Lists keep their nodes, so a kernel's iterator stays good.
  void retire(slab_list::iterator which) noexcept {
    which->seal();
    if (which->is_empty()) {
      open.erase(which);
    } else {
      sealed.splice(sealed.end(), open, which);
    }
  }
};

// None has a destructor to run, so that static objects and exiting threads can still run and free
// kernels.
constinit std::mutex pool_mutex;
constinit slab_pool* pool = nullptr;
constinit bool forks_are_watched = false;
constinit bool keeps_a_spare = true;

void drop_empty_slabs() noexcept {
  if (pool == nullptr) return;
  pool->open.remove_if([](const slab& each) { return each.is_empty(); });
  if (pool->open.empty() && pool->sealed.empty()) delete std::exchange(pool, nullptr);
}

// Whoever writes first keeps a shared file, and that had better be the parent.
void after_fork_in_child() noexcept {
  while (pool != nullptr && !pool->open.empty()) pool->retire(pool->open.begin());
  pool_mutex.unlock();
}

// Early, so that its lock is taken after the cache's: handlers run in reverse before a fork.
[[gnu::constructor(101)]] void watch_forks() noexcept {
  forks_are_watched = pthread_atfork([] { pool_mutex.lock(); }, [] { pool_mutex.unlock(); },
                                     after_fork_in_child) == 0;
}

// After the cache has let go. Only at exit can the lock be held, and perhaps for ever.
[[gnu::destructor(101)]] void unload_slabs() noexcept {
  const std::unique_lock lock(pool_mutex, std::try_to_lock);
  if (!lock) return;
  keeps_a_spare = false;
  drop_empty_slabs();
}

struct slab_place {
  slab_list::iterator owner;
  std::size_t bytes;

  void operator()(const void* code) const noexcept {
    const std::lock_guard lock(pool_mutex);
    owner->remove(code, bytes);
    if (!owner->is_empty()) return;
    if (owner->is_sealed()) {
      pool->sealed.erase(owner);
    } else if (pool->open.size() > 1 || owner->bytes() > least_slab_bytes) {
      pool->open.erase(owner);
    }
    if (!keeps_a_spare) drop_empty_slabs();
  }
};

std::pair<const void*, slab_list::iterator> add_to_a_slab(std::span<const std::uint8_t> code) {
  const std::lock_guard lock(pool_mutex);
  if (pool == nullptr) pool = new slab_pool;
  std::size_t open_bytes = 0;
  for (auto next = pool->open.begin(); next != pool->open.end();) {
    const auto tried = next++;
    try {
      if (const void* added = tried->add(code)) return {added, tried};
    } catch (...) {
      pool->retire(tried);
      throw;
    }
    if (tried->is_sealed()) {
      pool->retire(tried);
    } else {
      open_bytes += tried->bytes();
    }
  }
  const std::size_t wanted = std::clamp(open_bytes / 2, least_slab_bytes, most_slab_bytes);
  slab_list fresh;
  const void* added = fresh.emplace_back(wanted / least_slab_bytes * least_slab_bytes).add(code);
  if (added == nullptr) throw_refusal("pwrite");
  const auto owner = fresh.begin();
  pool->open.splice(pool->open.end(), fresh);
  return {added, owner};
}

// No core can have fetched from these before the write, since they were not executable.
executable_code in_own_pages(std::span<const std::uint8_t> code) {
  const std::size_t bytes = code.size();
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw_refusal("mmap");
  std::shared_ptr<void> owner(pages, [bytes](void* mapped) { munmap(mapped, bytes); });
  std::memcpy(pages, code.data(), bytes);
  if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0) throw_refusal("mprotect");
  return owner;
}

}  // namespace

void give_back_spare_slab() noexcept {
  const std::lock_guard lock(pool_mutex);
  drop_empty_slabs();
}

executable_code make_executable(std::span<const std::uint8_t> code, code_pages pages) {
  if (pages == code_pages::own || !forks_are_watched) return in_own_pages(code);
  try {
    const auto [added, owner] = add_to_a_slab(code);
    return {added, slab_place{owner, code.size()}};
  } catch (const error&) {
    // Sandboxes that forbid memory files often allow this, and the other way round.
    return in_own_pages(code);
  }
}

}  // namespace tilepack::jit
