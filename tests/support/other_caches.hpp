// Gives the simulated CPU other cache sizes for a scope.
#pragma once

#include <cstdint>
#include <optional>
#include <tilepack/cache.hpp>

#include "tests/simulator/observe.hpp"

namespace tilepack::test {

// A cached kernel keeps the routes of the sizes that it was made for, so none may cross either end.
class other_caches {
 public:
  other_caches(std::int64_t level1_bytes, std::int64_t level2_bytes,
               std::optional<std::int64_t> last_level_bytes = std::nullopt)
      : sizes_(level1_bytes, level2_bytes, last_level_bytes) {
    cache::clear();
  }
  other_caches(const other_caches&) = delete;
  other_caches& operator=(const other_caches&) = delete;
  ~other_caches() { cache::clear(); }

 private:
  simulator::cache_override sizes_;
};

}  // namespace tilepack::test
