// The simulated CPU, in place of src/cpu/host.cpp.
#include "src/cpu/host.hpp"

#include "tests/simulator/observe.hpp"

namespace tilepack {
namespace {

// Caches this small send small test matrices through the plans for large ones.
constexpr cpu::description usual{.features = cpu::allowed_by(isa::amx),
                                 .level1_bytes = 1 << 10,
                                 .level2_bytes = 4 << 10,
                                 .last_level_bytes = 16 << 10};

cpu::description simulated = usual;

}  // namespace

const cpu::description& cpu::host() noexcept { return simulated; }

simulator::cache_override::cache_override(std::int64_t level1_bytes, std::int64_t level2_bytes,
                                          std::optional<std::int64_t> last_level_bytes) {
  simulated.level1_bytes = level1_bytes;
  simulated.level2_bytes = level2_bytes;
  simulated.last_level_bytes = last_level_bytes.value_or(usual.last_level_bytes);
}

simulator::cache_override::~cache_override() {
  simulated = {simulated.features, usual.level1_bytes, usual.level2_bytes, usual.last_level_bytes};
}

simulator::amd_override::amd_override() { simulated.maker = cpu::vendor::amd; }

simulator::amd_override::~amd_override() { simulated.maker = usual.maker; }

simulator::missing_features::missing_features(cpu::feature_set missing) {
  simulated.features = usual.features.without(missing);
}

simulator::missing_features::~missing_features() { simulated.features = usual.features; }

}  // namespace tilepack
