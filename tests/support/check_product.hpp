#pragma once

#include <string>

#include "tests/support/product_case.hpp"

namespace tilepack::test {

// Runs the call on buffers of exactly the queried sizes, against a guard page at either end, with
// NaN bits in every gap. Floats are small whole numbers, so C must equal the reference's bit for
// bit. Returns the first difference or stray access, with the case, or nothing.
std::string first_fault(const product_case& call, isa ceiling);

}  // namespace tilepack::test
