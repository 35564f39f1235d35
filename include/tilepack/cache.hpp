// The one cache of generated kernels that all transforms and multiplications of a process share.
// Every function is safe from any thread, and none disturbs an object that exists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tilepack/export.hpp>

namespace tilepack {
inline namespace v1 {

/// Counts are since the process began, and `clear()` does not reset them.
struct cache_statistics {
  std::size_t limit_bytes = 0;  ///< As `cache::set_limit_bytes` left it.
  std::size_t bytes = 0;    ///< Code and bookkeeping that the cache keeps alive. At most the limit.
  std::size_t entries = 0;  ///< Descriptors, and kernels that several of them share.
  std::uint64_t hits = 0;   ///< Look-ups that found their entry.
  std::uint64_t misses = 0;        ///< Look-ups that did not.
  std::uint64_t evictions = 0;     ///< Entries dropped to stay within the limit.
  std::uint64_t kernels_made = 0;  ///< One object may need several, or none.
};

namespace cache {

/// Enough for about 5000 transforms of fixed shapes.
inline constexpr std::size_t default_limit_bytes = std::size_t{8} << 20;

/// Drops the least recently used entries until the rest fit. With 0, nothing is cached.
TILEPACK_API void set_limit_bytes(std::size_t bytes) noexcept;

/// Drops every entry. A kernel's memory is freed once no object uses it either.
TILEPACK_API void clear() noexcept;

/// The cache as it is now.
TILEPACK_API cache_statistics statistics() noexcept;

}  // namespace cache
}  // namespace v1
}  // namespace tilepack
