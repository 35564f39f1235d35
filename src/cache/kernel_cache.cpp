#include "src/cache/kernel_cache.hpp"

#include <pthread.h>

#include <unordered_map>
#include <utility>

#include <tilepack/cache.hpp>

namespace tilepack {
namespace {

// The index's node and bucket, the reference count, and malloc's headers.
constexpr std::size_t overhead_bytes = 96;

// Entries from the newest to the oldest. One that is shared is always newer than its users.
class recent_entries {
 public:
  cache_statistics counts{.limit_bytes = cache::default_limit_bytes};

  std::shared_ptr<const cache_entry> find(entry_kind kind, std::size_t hash, key_test matches,
                                          const void* key) {
    if (index_ == nullptr) return nullptr;
    // Entries with one hash are neighbours.
    for (auto each = index_->find(hash); each != index_->end() && each->first == hash; ++each) {
      const cache_entry& entry = *each->second;
      if (entry.cached.kind != kind || !matches(entry, key)) continue;
      ++counts.hits;
      renew(entry);
      if (entry.shared) renew(*entry.shared);
      return entry.cached.held;
    }
    return nullptr;
  }

  void add(const std::shared_ptr<const cache_entry>& entry) {
    ++counts.misses;
    try {
      if (entry->shared && !entry->shared->cached.held) admit(entry->shared);
      admit(entry);
    } catch (...) {
      evict_to_limit();
      throw;
    }
    if (entry->shared) renew(*entry->shared);
    evict_to_limit();
  }

  void evict_to_limit() noexcept {
    for (; counts.bytes > counts.limit_bytes; ++counts.evictions) drop_oldest();
    if (oldest_ == nullptr) delete std::exchange(index_, nullptr);
  }

  void clear() noexcept {
    while (oldest_ != nullptr) drop_oldest();
    delete std::exchange(index_, nullptr);
  }

 private:
  using index = std::unordered_multimap<std::size_t, const cache_entry*>;

  void admit(const std::shared_ptr<const cache_entry>& entry) {
    if (index_ == nullptr) index_ = new index;
    index_->emplace(entry->cached.hash, entry.get());
    entry->cached.held = entry;
    link_as_newest(*entry);
    counts.bytes += entry->cached.bytes;
    ++counts.entries;
  }

  void drop_oldest() noexcept {
    const std::shared_ptr<const cache_entry> dropped = std::move(oldest_->cached.held);
    auto indexed = index_->find(dropped->cached.hash);
    while (indexed->second != dropped.get()) ++indexed;
    index_->erase(indexed);
    unlink(*dropped);
    counts.bytes -= dropped->cached.bytes;
    --counts.entries;
  }

  void unlink(const cache_entry& entry) noexcept {
    const cache_entry::place& at = entry.cached;
    (at.newer != nullptr ? at.newer->cached.older : newest_) = at.older;
    (at.older != nullptr ? at.older->cached.newer : oldest_) = at.newer;
  }

  void link_as_newest(const cache_entry& entry) noexcept {
    entry.cached.newer = nullptr;
    entry.cached.older = newest_;
    (newest_ != nullptr ? newest_->cached.newer : oldest_) = &entry;
    newest_ = &entry;
  }

  void renew(const cache_entry& entry) noexcept {
    unlink(entry);
    link_as_newest(entry);
  }

  index* index_ = nullptr;
  const cache_entry* newest_ = nullptr;
  const cache_entry* oldest_ = nullptr;
};

// None has a constructor or destructor to run, so they serve other static objects at any time.
constinit std::mutex generating;
constinit std::mutex entries_mutex;
constinit recent_entries entries;

// Before the host's static constructors, and after that of jit/memory, whose lock comes last.
[[gnu::constructor(102)]] void watch_forks() noexcept {
  const auto unlock = [] {
    entries_mutex.unlock();
    generating.unlock();
  };
  pthread_atfork(
      [] {
        generating.lock();
        entries_mutex.lock();
      },
      unlock, unlock);
}

// At `dlclose` and at exit, after the host's static destructors. Objects that are made later still
// work, uncached. Only at exit can the locks be held, and perhaps for ever: by the thread that a
// signal interrupted, or by one that a fork left behind.
[[gnu::destructor(102)]] void unload_cache() noexcept {
  const std::unique_lock turn(generating, std::try_to_lock);
  const std::unique_lock lock(entries_mutex, std::try_to_lock);
  if (!turn || !lock) return;
  entries.counts.limit_bytes = 0;
  entries.evict_to_limit();
}

}  // namespace

turn_to_generate::turn_to_generate() : lock_(generating) {}

std::shared_ptr<const cache_entry> find_entry(entry_kind kind, std::size_t hash, key_test matches,
                                              const void* key) {
  const std::lock_guard lock(entries_mutex);
  return entries.find(kind, hash, matches, key);
}

void add_entry(const std::shared_ptr<const cache_entry>& entry, entry_kind kind, std::size_t hash,
               std::size_t object_bytes) {
  const std::lock_guard lock(entries_mutex);
  entry->cached.kind = kind;
  entry->cached.hash = hash;
  entry->cached.bytes =
      static_cast<std::uint32_t>(object_bytes + overhead_bytes + entry->code_bytes);
  entries.add(entry);
}

void count_new_kernel() noexcept {
  const std::lock_guard lock(entries_mutex);
  ++entries.counts.kernels_made;
}

inline namespace v1 {

void cache::set_limit_bytes(std::size_t bytes) noexcept {
  const std::lock_guard lock(entries_mutex);
  entries.counts.limit_bytes = bytes;
  entries.evict_to_limit();
}

void cache::clear() noexcept {
  const std::lock_guard lock(entries_mutex);
  entries.clear();
}

cache_statistics cache::statistics() noexcept {
  const std::lock_guard lock(entries_mutex);
  return entries.counts;
}

}  // namespace v1
}  // namespace tilepack
