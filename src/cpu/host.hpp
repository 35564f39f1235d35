// What this CPU and operating system allow.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "src/cpu/features.hpp"

namespace tilepack::cpu {

enum class vendor : std::uint8_t { other, intel, amd };

struct description {
  feature_set features;
  std::int64_t level1_bytes = 0;
  std::int64_t level2_bytes = 0;  // one core's share
  std::int64_t last_level_bytes = 0;
  vendor maker = vendor::other;
  std::array<char, 49> name{};

  isa best() const { return highest_level(features); }

  // A server's last level can be hundreds of MiB, but it belongs to all of its cores.
  std::int64_t usable_last_level_bytes() const {
    return std::min<std::int64_t>(last_level_bytes, 32 << 20);
  }
};

const description& host() noexcept;

}  // namespace tilepack::cpu
