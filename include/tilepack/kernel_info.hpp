// A look inside a kernel, for people and their tools.
#pragma once

#include <cstdint>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

namespace tilepack {
inline namespace v1 {

/// How a kernel loads or stores a run of bytes: under an AVX-512 opmask, or in exact pieces.
struct vector_move {
  bool is_store = false;
  std::vector<int> piece_bytes;  ///< One unmasked instruction for each. Empty under a mask.
  std::uint32_t mask = 0;        ///< The opmask's bits, or 0 if there is none.
  int element_bytes = 0;         ///< What each bit of `mask` enables.
  bool mask_varies = false;      ///< Each call makes the mask, and `mask` is the widest it can be.
};

/// One shape of tile in a kernel's code. A tail of K or N is a smaller tile.
struct tile_moves {
  int pass = 0;  ///< Which pass of the plan it belongs to, from 0.
  int rows = 0;
  int columns = 0;
  bool rows_vary = false;          ///< Each call decides, and `rows` is the most.
  bool columns_vary = false;       ///< Likewise.
  std::vector<vector_move> moves;  ///< Each kind once, for the matrix and the stages' arrays.
};

/// What `inspect` gives. The plan's wording and the choice of tiles may change.
struct kernel_info {
  std::string plan;                 ///< A heading, and then a line for each pass.
  std::vector<std::uint8_t> code;   ///< Machine code, then its tables. Empty for `isa::reference`.
  const void* address = nullptr;    ///< Where it runs. Objects that share a kernel agree on it.
  std::vector<tile_moves> masks{};  ///< As the generator noted them while it emitted `code`.
  isa level = isa::reference;       ///< What `code` is written for.
};

}  // namespace v1
}  // namespace tilepack
