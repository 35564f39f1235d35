// The other libraries that tilepack is measured against.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>
#include <vector>

#include "bench/packer.hpp"
#include "bench/product_data.hpp"
#include "bench/stage_call.hpp"

namespace tilepack::bench {

// Thrown by a peer for a shape that it cannot do.
struct peer_refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Finds a kernel that already exists, `repeats` times.
using finder = std::function<void(std::size_t repeats)>;

// A peer's one call for a fused stage.
struct reordering {
  packer run;
  transform_desc
      same;  // Writes the same bytes: the stage, in the nearest layout that the peer has.
};

// A function is null if the peer is not installed, or is not the yardstick for that job.
struct peer {
  std::string name;
  std::string version = "is not installed, and is left out";
  packer (*make_packer)(const transform_desc&) = nullptr;
  std::shared_ptr<void> (*create_kernel)(const transform_desc&) = nullptr;
  finder (*make_finder)(const transform_desc&) = nullptr;
  multiplier (*make_multiplier)(const product_data&) = nullptr;
  reordering (*make_reordering)(const stage_call&) = nullptr;
};

// Each holds its library to `ceiling`, so that a forced instruction set is a fair race.
peer load_onednn(isa ceiling);
peer load_libxsmm(isa ceiling);

// Every peer, installed or not, under the ceiling that TILEPACK_MAX_ISA gives.
std::vector<peer> load_peers();

}  // namespace tilepack::bench
