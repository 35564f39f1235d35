// How much of its destination each library writes.
#pragma once

#include <vector>

#include "bench/peers.hpp"

namespace tilepack::bench {

// Prints a table over a list of small blocks. Throws if tilepack's bytes are not the reference's.
void print_bytes_written(const std::vector<peer>& peers);

}  // namespace tilepack::bench
