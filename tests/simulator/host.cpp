// The simulated CPU, in place of src/cpu/host.cpp.
#include "src/cpu/host.hpp"

namespace tilepack::cpu {

const description& host() noexcept {
  // Tiny caches, so that small test matrices reach the plans for large ones.
  static constexpr description simulated{
      .best = isa::amx,
      .level1_bytes = 1 << 10,
      .level2_bytes = 4 << 10,
      .last_level_bytes = 16 << 10,
      .has_fma = true,
      .has_avx_vnni = true,
  };
  return simulated;
}

}  // namespace tilepack::cpu
