// Brings a block of A into the form that the microkernels read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {

// Rows of A, from some K on.
struct a_rows {
  const std::byte* first;
  dim line_bytes;
};

// A block of K, cut into whole steps and a tail that zeros complete to one more.
struct k_split {
  dim bytes;  // in a row of A
  dim step_bytes;
  dim steps;
  dim tail_bytes;
};

struct a_block {
  a_rows body;
  a_rows tail;
};

// Copies `bytes`, and goes on with zeros up to `padded_bytes`.
void copy_padded(std::byte* to, const std::byte* from, dim bytes, dim padded_bytes);

// Reads `k.bytes` of each row and no more. Without `copies`, only the tail moves to the scratch.
a_block prepare_a(const gemm_plan& plan, const a_rows& source, dim rows, const k_split& k,
                  bool copies, std::byte* scratch);

// The sum of one row of 8-bit elements, wrapping at 32 bits.
std::uint32_t sum_of_row(const std::byte* row, dim elements, data_type type);

}  // namespace tilepack::multiplying
