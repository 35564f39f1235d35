#pragma once

#include "tests/support/buffers.hpp"

namespace tilepack::test {

// Makes the call by the manual's formulas, to hold the reference against. The library is asked
// only to convert a flat list of elements, each with a scale and a zero point of its own.
void apply_formulas(const pack_case& call, buffer_contents& buffers);

}  // namespace tilepack::test
