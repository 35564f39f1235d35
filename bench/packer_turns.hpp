// How a packer takes its turns: on the same buffers, or on ones that have left the cache.
#pragma once

#include <cstddef>
#include <string>

#include "bench/packer.hpp"
#include "bench/turns.hpp"

namespace tilepack::bench {

enum class cache { warm, cold };

// `moved_bytes` is what a call reads, or writes; their mean if they differ.
struct packer_turns {
  cache mode;
  std::size_t moved_bytes;

  // How many copies the `buffers` need.
  std::size_t copies() const;

  // Fewer than `usual` if one call is as long as many turns.
  int rounds(int usual) const;

  contender enter(const std::string& name, const packer& pack, buffers& memory) const;
};

// memcpy of `bytes`.
packer copier(std::size_t bytes);

}  // namespace tilepack::bench
