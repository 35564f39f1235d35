// Reading and writing vector registers and memory, under a write mask.
#pragma once

#include <cstddef>

#include "tests/simulator/machine.hpp"

namespace tilepack::simulator {

// Reads all of the operand whatever the mask, as shuffles and permutes do: the manual's exception
// classes that end in NF. Bytes past the operand's size are unspecified.
vector_value read_whole(machine& m, const instruction& i, const operand& from);

// Reads from memory only the elements that an enabled element of the result comes from. An operand
// with fewer elements than the result is taken to repeat.
vector_value read_enabled(machine& m, const instruction& i, const operand& from,
                          std::size_t source_element_bytes);

// Writes the first operand under the mask. A register is cleared above its width.
void write_vector(machine& m, const instruction& i, const vector_value& value);

// The first `bytes` of `value`, over and over.
vector_value repeat(vector_value value, std::size_t bytes);

}  // namespace tilepack::simulator
