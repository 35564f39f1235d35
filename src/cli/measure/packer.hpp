// One contender's way to pack one shape.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "src/cli/measure/buffers.hpp"
#include "src/cli/measure/race.hpp"
#include "src/cli/measure/shapes.hpp"

namespace tilepack::bench {

// Packs each copy `repeats` times. The loops are inside, so that nobody pays for std::function.
using packer = std::function<void(std::span<const operands> copies, std::size_t repeats)>;

template <class Pack>
packer make_packer(const Pack& pack) {
  return [pack = pack](std::span<const operands> copies, std::size_t repeats) mutable {
    for (const operands copy : copies) {
      for (std::size_t i = 0; i < repeats; ++i) {
        pack(copy);
        clobber_memory();
      }
    }
  };
}

}  // namespace tilepack::bench
