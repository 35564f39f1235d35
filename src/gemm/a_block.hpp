// Copies a block of A into the scratch, in the form that a route's kernel reads.
#pragma once

#include <cstddef>

#include "src/gemm/kernel_args.hpp"
#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

struct a_block {
  const a_copy_plan& plan;
  const void* kernel;
  const scratch_layout& layout;
  std::byte* scratch;
  dim ld_bytes;
  dim records_ld_bytes;

  // Copies `k` elements of rows [begin, end) of the block, whose first row starts at `from`. They
  // go `offset_bytes` into the copy's rows.
  void copy(const std::byte* from, dim from_ld_bytes, dim begin, dim end, dim k,
            dim offset_bytes) const;
};

}  // namespace tilepack::multiplying
