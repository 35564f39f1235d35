// Which bytes a call may touch, worked out from the layout's formula and not by the library.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/support/buffers.hpp"
#include "tests/support/pack_case.hpp"

namespace tilepack::test {

// One flag for each byte, up to the last that is set.
using byte_set = std::vector<char>;

struct footprint {
  byte_set read;
  byte_set written;
  byte_set cleared;       // sums that are zeroed before the kernel runs, and so not in its log
  std::size_t bytes = 0;  // what a query must give: with a gather, more than may be touched
};

per_buffer<footprint> footprints_of(const pack_case& call);

// Only what is read of the source and written of the destination.
footprint footprint_of(const transform_desc& desc, const matrix_window& window = {});

}  // namespace tilepack::test
