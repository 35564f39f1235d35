// What oneDNN's and libxsmm's kernels execute, from the tables beside this file.
// docs/development.md says how they were counted.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/counts/executed_work.hpp"

namespace tilepack::test {

// Each count is the lower of the two peers', so they may be of different peers.
struct peer_packing {
  isa level;
  counted_block block;
  std::int64_t instructions;
  std::int64_t loads;
  std::int64_t shuffles;
};

// oneDNN's brgemm.
struct peer_multiplying {
  isa level;
  data_type b_type;
  std::int64_t multiplies;
  std::int64_t instructions;
  std::int64_t loads;
};

std::vector<peer_packing> peers_packing();
std::vector<peer_multiplying> peers_multiplying();

}  // namespace tilepack::test
