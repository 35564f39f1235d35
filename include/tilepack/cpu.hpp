// What this machine offers. `selected_isa()` says what one object makes of it.
#pragma once

#include <cstdint>
#include <string>
#include <tilepack/export.hpp>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack {
inline namespace v1 {

/// An extension that some kernel needs.
struct cpu_feature {
  std::string name;      ///< As in Linux's /proc/cpuinfo, such as `avx512_vnni`.
  bool present = false;  ///< The CPU has it. For AMX, see `why_no_amx()` too.
};

/// The CPU as tilepack sees it. No ceiling changes it.
struct cpu_info {
  std::string name;           ///< The maker's brand string. It may be empty.
  isa best = isa::reference;  ///< The highest level that the CPU and the operating system offer.
  std::vector<cpu_feature> features;

  /// The data caches that one core can use, with its share of an L2 cache that several cores have.
  /// Typical sizes stand in if the CPU lists none.
  std::int64_t level1_bytes = 0;
  std::int64_t level2_bytes = 0;
  std::int64_t last_level_bytes = 0;
};

/// Asks the operating system for no permission, and is safe from any thread.
TILEPACK_API cpu_info describe_cpu();

}  // namespace v1
}  // namespace tilepack
