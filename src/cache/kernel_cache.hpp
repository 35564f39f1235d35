// Keeps the most recently used kernels, of every kind, within a limit of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace tilepack {

enum class entry_kind : std::uint8_t { transform, general, quantizer, product, product_kernels };

// The base of whatever is cached. An `Entry` also has a constant `kind` and `matches(key)`.
struct cache_entry {
  std::size_t code_bytes = 0;

  // An entry whose code this one uses. It stays in the cache, and counted, as long as this does.
  std::shared_ptr<const cache_entry> shared;

  // The cache's own, under its lock.
  struct place {
    std::shared_ptr<const cache_entry> held;  // null outside the cache
    const cache_entry* newer = nullptr;
    const cache_entry* older = nullptr;
    std::size_t hash = 0;
    std::uint32_t bytes = 0;
    entry_kind kind{};
  };
  mutable place cached;
};

// One thread generates at a time. So racing threads get one kernel, and a fork, which waits for the
// turn, never copies half of one. Finding a kernel does not wait.
class turn_to_generate {
 public:
  turn_to_generate();

 private:
  std::lock_guard<std::mutex> lock_;
};

using key_test = bool (*)(const cache_entry& entry, const void* key);

std::shared_ptr<const cache_entry> find_entry(entry_kind kind, std::size_t hash, key_test matches,
                                              const void* key);
void add_entry(const std::shared_ptr<const cache_entry>& entry, entry_kind kind, std::size_t hash,
               std::size_t object_bytes);

void count_new_kernel() noexcept;

template <class Entry, class Key>
std::shared_ptr<const Entry> find_cached(const Key& key, std::size_t hash) {
  const key_test matches = [](const cache_entry& entry, const void* wanted) {
    return static_cast<const Entry&>(entry).matches(*static_cast<const Key*>(wanted));
  };
  return std::static_pointer_cast<const Entry>(find_entry(Entry::kind, hash, matches, &key));
}

// `make(turn)` returns a `shared_ptr` to the new entry.
template <class Entry, class Key, class Make>
std::shared_ptr<const Entry> find_or_make(const turn_to_generate& turn, const Key& key,
                                          std::size_t hash, Make make) {
  if (auto found = find_cached<Entry>(key, hash)) return found;
  std::shared_ptr<const Entry> made = make(turn);
  add_entry(made, Entry::kind, hash, sizeof(Entry));
  return made;
}

template <class Entry, class Key, class Make>
std::shared_ptr<const Entry> find_or_make(const Key& key, std::size_t hash, Make make) {
  if (auto found = find_cached<Entry>(key, hash)) return found;
  return find_or_make<Entry>(turn_to_generate(), key, hash, make);
}

}  // namespace tilepack
