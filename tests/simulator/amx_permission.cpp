#include "tests/simulator/amx_permission.hpp"

#include <atomic>

#include "src/cpu/amx.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/observe.hpp"

namespace tilepack {
namespace {

std::atomic<bool> asked = false;
std::atomic<const char*> obstacle = nullptr;

}  // namespace

const char* cpu::amx_obstacle() noexcept {
  asked = true;
  return obstacle;
}

void simulator::set_amx_obstacle(const char* reason) { obstacle = reason; }

void simulator::require_amx_permission() {
  if (!asked) throw fault("a tile instruction before the arch_prctl");
  if (obstacle != nullptr) throw fault("a tile instruction although AMX was refused");
}

}  // namespace tilepack
