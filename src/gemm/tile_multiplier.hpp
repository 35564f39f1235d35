// The two innermost loops of a multiplication: tiles of columns, and of rows, over one block of K.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/gemm/a_block.hpp"
#include "src/gemm/borrowed_tiles.hpp"
#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

// Memory that will be needed next, as runs of bytes. Each tile prefetches a share of the runs.
struct lookahead {
  std::uintptr_t first;
  dim runs;
  dim run_bytes;
  dim stride_bytes;  // from one run to the next
};

// Columns [begin, end) of a packed matrix, from a row on.
struct b_block {
  const geometry& matrix;
  const std::byte* elements;
  dim row;
  dim begin;
  dim end;
  std::optional<lookahead> after = std::nullopt;  // if not, it is this block's next columns
};

// Where the 32-bit sums of a block's first row and column go.
struct sums_block {
  std::byte* first;
  dim line_bytes;
  bool accumulates;
};

// Lives for one call.
class tile_multiplier {
 public:
  tile_multiplier(const prepared_product& prepared, std::byte* scratch, bool keep_tiles)
      : plan_(prepared.plan),
        kernels_(*prepared.kernels),
        scratch_(scratch),
        amx_(keep_tiles || !uses_tiles()) {}

  // How the kernels walk `bytes` of a row of A.
  k_split split(dim bytes) const;

  void multiply(const a_block& a, dim rows, const k_split& k, const b_block& b,
                const sums_block& sums);

 private:
  bool uses_tiles() const { return plan_.family.method == dot_method::tiles; }
  dim tile_columns(const b_block& b, dim column, dim strips) const;
  void aim_at_b(tile_call& call, const k_split& k, const b_block& b, dim column, dim columns) const;
  lookahead columns_ahead(const b_block& b, dim tiles, const k_split& k) const;
  dim tile_height(dim row, dim rows) const;
  void run_tile(tile_call& call, dim rows, dim columns, const k_split& k);
  void configure_tiles(dim rows, dim columns, dim depth_bytes);

  const gemm_plan& plan_;
  const microkernels& kernels_;
  std::byte* scratch_;
  std::array<dim, 3> configured_{};  // the last tile shape of this call
  borrowed_tiles amx_;
};

}  // namespace tilepack::multiplying
