// Runs a kernel from its first byte to its return, and holds it to the calling convention.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tilepack/options.hpp>

#include "tests/simulator/kernel.hpp"
#include "tests/simulator/observe.hpp"

namespace tilepack::simulator {

using argument_registers = std::array<std::uint64_t, 6>;

// Returns the fault that stopped the kernel, or an empty string. `log` may be null.
std::string interpret(const kernel& code, const argument_registers& arguments, isa allowed,
                      observation* log);

}  // namespace tilepack::simulator
