// How a failing case shrinks.
#pragma once

#include <vector>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

// The valid cases that are one step simpler than `call`, the boldest steps first. Shrinking the
// case, and not the choices that made it, keeps a step in one field from redrawing the others.
std::vector<pack_case> simpler_cases(const pack_case& call);

}  // namespace tilepack::test
