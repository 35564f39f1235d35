// Which bytes a call may touch, worked out from the layout's formula and not by the library.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

// One flag for each byte, up to the last that is set.
using byte_set = std::vector<char>;

struct footprint {
  byte_set read;
  byte_set written;
  byte_set summed;  // of the column sums
};

footprint footprint_of(const transform_desc& desc, const matrix_window& window = {});

}  // namespace tilepack::test
