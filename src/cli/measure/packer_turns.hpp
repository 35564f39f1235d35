// How a packer takes its turns: on the same buffers, or on ones that have left the cache.
#pragma once

#include <cstddef>
#include <string>

#include "src/cli/measure/packer.hpp"
#include "src/cli/measure/race.hpp"

namespace tilepack::bench {

// `moved_bytes` is what a call reads, or writes; their mean if they differ.
struct packer_turns {
  cache mode;
  std::size_t moved_bytes;

  // How many copies the `buffers` need.
  std::size_t copies() const;

  contender enter(const std::string& name, const packer& pack, buffers& memory) const;
};

}  // namespace tilepack::bench
