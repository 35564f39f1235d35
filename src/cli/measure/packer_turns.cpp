#include "src/cli/measure/packer_turns.hpp"

#include <algorithm>

#include "src/cli/timing.hpp"

namespace tilepack::bench {
namespace {

using cli::seconds_of;

double time_warm(const packer& pack, const buffers& memory, std::size_t calls, bool fits_cache) {
  // The last contender may have streamed the destination out of the cache.
  if (fits_cache) pack({&memory.first(), 1}, 2);
  return seconds_of([&] { pack({&memory.first(), 1}, calls); });
}

double time_cold(const packer& pack, buffers& memory, std::size_t calls) {
  return seconds_of([&] {
    for (std::size_t left = calls; left > 0;) {
      const auto copies = memory.next(left);
      pack(copies, 1);
      left -= copies.size();
    }
  });
}

}  // namespace

// Several times the cache, because it does not evict strictly the oldest line.
std::size_t packer_turns::copies() const {
  if (mode == cache::warm) return 1;
  const std::size_t touched_bytes = 2 * std::max<std::size_t>(moved_bytes, line_bytes);
  return std::max<std::size_t>(2, 4 * last_level_cache_bytes() / touched_bytes + 1);
}

contender packer_turns::enter(const std::string& name, const packer& pack, buffers& memory) const {
  if (mode == cache::cold)
    return {name, [pack, &memory](std::size_t calls) { return time_cold(pack, memory, calls); }};
  const bool fits_cache = moved_bytes <= last_level_cache_bytes();
  return {name, [pack, &memory, fits_cache](std::size_t calls) {
            return time_warm(pack, memory, calls, fits_cache);
          }};
}

}  // namespace tilepack::bench
