// How a product is run, as plain data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/cpu/host.hpp"
#include "src/gemm/kernel_plan.hpp"
#include "src/gemm/product.hpp"

namespace tilepack::multiplying {

// One way through a product of any shape: cache blocking around one kernel.
struct route {
  dim most_rows;  // a call with more takes a later route
  kernel_plan kernel;
  std::optional<a_copy_plan> a_copy{};
  bool always_copies_a = false;
  bool packs_b = false;
  dim packed_columns = 128;  // at a time, so that the rows of a plain B are read in long runs

  dim mc = 0;
  dim kc = 0;
  dim wide_kc = 0;  // for a B whose rows are long

  // With few rows, such a B is read in the order in which it lies: a pass takes about this much of
  // it, and at least 8 rows. Else 0.
  dim wide_pass_bytes = 0;

  // Blocks of K start at multiples of this.
  dim k_multiple() const {
    return std::max({dim{32}, kernel.segments.rows, a_copy ? a_copy->chunk : 0});
  }
};

// Offsets in bytes from the scratch's first whole cache line.
struct scratch_layout {
  dim a_copy;
  dim a_records;
  dim a_tail;       // the last, partial chunk of each row, padded with zeros
  dim row_sums;     // of A, and then two more arrays of `rows` that are made from them
  dim partials;     // accumulators that wait for more of K
  dim column_sums;  // of a plain B, over the columns of those
  dim packed_b;     // what each task has just packed of a plain B

  dim rows;  // the most of a block
  dim partials_bytes;
  dim packed_b_bytes;
  dim total_bytes;
};

struct product_plan {
  isa level = isa::reference;
  std::vector<route> routes{};
  std::optional<kernel_plan> whole{};  // runs a small product of fixed shape by itself
  scratch_layout scratch{};

  std::size_t route_for(dim rows) const {
    std::size_t index = 0;
    while (index + 1 < routes.size() && rows > routes[index].most_rows) ++index;
    return index;
  }
};

// It has no routes if `cpu` has no kernel for the product.
product_plan plan_product(const valid_product& valid, const cpu::description& cpu);

// Fills in the routes' blocks, and the scratch.
void plan_blocks(const valid_product& valid, const cpu::description& cpu, product_plan& plan);

// Whether a tile's columns are only a small part of each row of B.
inline bool is_wide(dim ldb_bytes) { return ldb_bytes > 8 * cache_line_bytes; }

// The extents and strides that a kernel reads B in place with. A narrowed last panel has its own.
block block_of(const valid_product& valid, const product& shape);

// From one row to the next of a copy of A that holds this many elements of each.
dim a_copy_ld_bytes(const a_copy_plan& copy, dim elements);

// The least that a task needs of `packed_b`.
dim packed_slot_bytes(const route& way, dim columns);

// How many tasks `packed_b` serves, and what each of so many gets.
dim packed_slots(const scratch_layout& scratch, const route& way);
inline dim packed_share_bytes(const scratch_layout& scratch, dim tasks) {
  return scratch.packed_b_bytes / tasks & -cache_line_bytes;
}

// For one of several tasks that each run their own blocks, of `rows` rows.
scratch_layout share_of(scratch_layout scratch, const route& way, dim rows, dim tasks, dim index);

// The most columns of a block whose partials or column sums wait in the scratch.
inline constexpr dim most_nc = 16384;

std::string to_string(const kernel_plan& kernel);
std::string to_string(const product_plan& plan);

}  // namespace tilepack::multiplying
