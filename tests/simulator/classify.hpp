// Sorts an instruction into the kinds of work that it does.
#pragma once

#include <Zydis/Zydis.h>

#include <span>

#include "tests/simulator/instruction_mix.hpp"

namespace tilepack::simulator {

// `operands` are the visible ones. Each count is 0 or 1.
instruction_mix classify(const ZydisDecodedInstruction& decoded,
                         std::span<const ZydisDecodedOperand> operands);

}  // namespace tilepack::simulator
