#pragma once

#include <string>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

// Runs the call on buffers of exactly the queried sizes, against a guard page at either end and
// then misaligned. Holds the sizes and the simulator's log against the footprint, a kernel's bytes
// against the reference, and the reference's against the manual's formulas. Returns the first
// difference, with the case, or nothing.
std::string first_fault(const pack_case& call, isa level);

}  // namespace tilepack::test
