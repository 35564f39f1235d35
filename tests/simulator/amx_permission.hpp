// The simulated operating system's leave to use AMX, in place of src/cpu/amx.cpp.
#pragma once

namespace tilepack::simulator {

// Throws `fault` unless `cpu::amx_obstacle()` has been called, and there is no obstacle.
void require_amx_permission();

}  // namespace tilepack::simulator
