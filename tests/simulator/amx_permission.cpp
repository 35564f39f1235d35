#include "tests/simulator/amx_permission.hpp"

#include <atomic>
#include <bit>

#include "src/cpu/amx.hpp"
#include "tests/simulator/enter.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/observe.hpp"
#include "tests/simulator/tile_file.hpp"

namespace tilepack {
namespace {

std::atomic<int> requests = 0;
std::atomic<const char*> obstacle = nullptr;

}  // namespace

const char* cpu::amx_obstacle() noexcept {
  ++requests;
  return obstacle;
}

// A fault in these ends the program, as it would on a CPU.
cpu::tile_config cpu::read_tile_config() noexcept {  // NOLINT(*-exception-escape)
  return std::bit_cast<tile_config>(simulator::permitted_tiles().configuration);
}

void cpu::load_tile_config(const tile_config& config) noexcept {  // NOLINT(*-exception-escape)
  simulator::configure_tiles(std::bit_cast<simulator::tile_configuration>(config));
  simulator::observation* seen = simulator::current_observation();
  if (seen != nullptr && config.palette != 0) ++seen->tile_configurations;
}

int simulator::amx_requests() { return requests; }

void simulator::set_amx_obstacle(const char* reason) { obstacle = reason; }

void simulator::require_amx_permission() {
  if (requests == 0) throw fault("a tile instruction before the arch_prctl");
  if (obstacle != nullptr) throw fault("a tile instruction although AMX was refused");
}

}  // namespace tilepack
