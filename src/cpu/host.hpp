// What this CPU and operating system allow.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tilepack/options.hpp>

namespace tilepack::cpu {

struct feature {
  const char* name = nullptr;
  bool present = false;
};

struct description {
  isa best = isa::reference;
  std::int64_t level1_bytes = 0;
  std::int64_t level2_bytes = 0;
  std::int64_t last_level_bytes = 0;
  bool has_fma = false;
  bool has_avx_vnni = false;  // which some CPUs above that level lack

  // Only for `describe_cpu`.
  std::array<char, 49> name{};
  std::array<feature, 15> features{};

  // A server's last level can be hundreds of MiB, but it belongs to all of its cores.
  std::int64_t usable_last_level_bytes() const {
    return std::min<std::int64_t>(last_level_bytes, 32 << 20);
  }
};

const description& host() noexcept;

}  // namespace tilepack::cpu
