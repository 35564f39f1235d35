// Takes a kernel across some columns of B, for one pass over K.
#pragma once

#include <cstddef>

#include "src/gemm/kernel_args.hpp"
#include "src/gemm/prepare.hpp"

namespace tilepack::multiplying {

struct b_sweep {
  const route& way;
  const void* kernel;
  const geometry& b;
  dim k_begin;
  kernel_args args;  // all but what depends on the columns

  void over_packed(dim n_begin, dim n_end);
  void over_plain(dim n_begin, dim n_end);

  // Packs a few columns at a time into `slot`. If there are `column_sums`, adds to them.
  void packing(const transform& packer, dim n_begin, dim n_end, std::byte* slot, dim slot_bytes);

 private:
  void run(dim n_begin, dim n_end);
  void plan_walk(origin first, dim runs, dim run_bytes, dim stride_bytes, dim columns);
  void walk_next_rows(dim first_bytes, dim columns);
};

}  // namespace tilepack::multiplying
