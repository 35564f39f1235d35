#pragma once

#include "tests/support/buffers.hpp"
#include "tests/support/footprint.hpp"

namespace tilepack::test {

// What the buffers hold before the call, each at the size of its footprint. Those that are written
// are stale. By `data_seed`, numbers are random bits, or moderate so that few results saturate.
buffer_contents data_for(const pack_case& call, const per_buffer<footprint>& touched);

}  // namespace tilepack::test
