// What kinds of work some instructions are. One may be of several kinds, as a load and a shuffle.
#pragma once

#include <cstdint>

namespace tilepack::simulator {

struct instruction_mix {
  std::int64_t loads = 0;     // of any register, a tile's too, but not `pop` or a prefetch
  std::int64_t stores = 0;    // likewise
  std::int64_t shuffles = 0;  // what needs the shuffle port of an Intel core
  // Lane inserts and merge-masked moves from memory. Any vector port can finish them.
  std::int64_t merging_loads = 0;
  std::int64_t multiplies = 0;  // FMAs, `vpmaddwd`, and dot products of vectors or tiles
  std::int64_t of_512_bits = 0;

  instruction_mix& operator+=(const instruction_mix& more) {
    loads += more.loads;
    stores += more.stores;
    shuffles += more.shuffles;
    merging_loads += more.merging_loads;
    multiplies += more.multiplies;
    of_512_bits += more.of_512_bits;
    return *this;
  }
};

}  // namespace tilepack::simulator
