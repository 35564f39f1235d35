// The simulated CPU, in place of src/cpu/host.cpp.
#include "src/cpu/host.hpp"

#include "tests/simulator/observe.hpp"

namespace tilepack {
namespace {

// Caches this small send small test matrices through the plans for large ones.
constexpr cpu::description usual{.best = isa::amx,
                                 .level1_bytes = 1 << 10,
                                 .level2_bytes = 4 << 10,
                                 .last_level_bytes = 16 << 10,
                                 .has_fma = true,
                                 .has_avx_vnni = true};

cpu::description simulated = usual;

}  // namespace

const cpu::description& cpu::host() noexcept { return simulated; }

simulator::cache_override::cache_override(std::int64_t level1_bytes, std::int64_t level2_bytes,
                                          std::optional<std::int64_t> last_level_bytes) {
  simulated.level1_bytes = level1_bytes;
  simulated.level2_bytes = level2_bytes;
  simulated.last_level_bytes = last_level_bytes.value_or(usual.last_level_bytes);
}

simulator::cache_override::~cache_override() { simulated = usual; }

}  // namespace tilepack
