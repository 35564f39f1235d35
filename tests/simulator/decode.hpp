// From bytes to instructions, with Zydis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tests/simulator/instruction.hpp"
#include "tests/simulator/instruction_mix.hpp"

namespace tilepack::simulator {

// What the simulator refuses becomes an instruction that faults when it is run. Adds the
// instruction to `mix`.
instruction decode(std::span<const std::uint8_t> code, std::size_t offset, instruction_mix& mix);

std::string disassemble(std::span<const std::uint8_t> code, std::size_t offset);

}  // namespace tilepack::simulator
