// From bytes to instructions, with Zydis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tests/simulator/instruction.hpp"

namespace tilepack::simulator {

// What the simulator refuses becomes an instruction that faults when it is run.
instruction decode(std::span<const std::uint8_t> code, std::size_t offset);

std::string disassemble(std::span<const std::uint8_t> code, std::size_t offset);

}  // namespace tilepack::simulator
