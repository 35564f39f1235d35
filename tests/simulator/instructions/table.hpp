// The instructions that the simulator knows: a table for each family, in the file of that name.
#pragma once

#include <Zydis/Mnemonic.h>

#include <array>
#include <cstdint>
#include <span>

#include "tests/simulator/instruction.hpp"

namespace tilepack::simulator {

// One row serves every encoding, width and operand form of a mnemonic.
struct table_row {
  ZydisMnemonic mnemonic;
  semantics execute;
  // What one bit of a write mask covers, or the size of the one element that is moved.
  std::uint8_t element_bytes = 0;
};

std::span<const table_row> general_instructions();
std::span<const table_row> control_instructions();
std::span<const table_row> move_instructions();
std::span<const table_row> in_lane_instructions();
std::span<const table_row> cross_lane_instructions();
std::span<const table_row> integer_instructions();
std::span<const table_row> float_instructions();
std::span<const table_row> tile_move_instructions();
std::span<const table_row> tile_dot_instructions();

inline constexpr std::array families{
    general_instructions, control_instructions,    move_instructions,
    in_lane_instructions, cross_lane_instructions, integer_instructions,
    float_instructions,   tile_move_instructions,  tile_dot_instructions};

}  // namespace tilepack::simulator
