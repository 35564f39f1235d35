// The loops over the batch and over K, and the pointers that they move.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "jit/emit/cursor.hpp"
#include "jit/gemm/n_block.hpp"

namespace tilepack::jit {

// Emits the body once, to run for each term. It is given the term's A and B.
void for_each_term(product_function& f,
                   const std::function<void(const value&, const value&)>& body);

// Registers that point into a matrix, and move through it together.
class moving_pointers {
 public:
  void advance(const value& bytes, dim count = 1);
  void settle();

 protected:
  void add(product_function& f, general_register pointer);
  Xbyak::RegExp from(std::size_t pointer, dim offset_bytes) const;

 private:
  std::vector<general_register> registers_;
  std::vector<cursor> cursors_;
};

// Equally spaced rows. An address can hold a run-time stride once or twice, so three share a
// pointer.
class row_pointers : public moving_pointers {
 public:
  row_pointers(product_function& f, general_register first, const value& ld_bytes, int rows);
  Xbyak::RegExp at(int row, int offset_bytes = 0) const;

 private:
  held_value ld_bytes_;
};

// The first K of the tile's first row of a term's A.
general_register first_of_a(product_function& f, const value& a);

// One row of B, or of its groups, across a block.
class b_pointers : public moving_pointers {
 public:
  b_pointers(product_function& f, const n_block& columns, const value& b);

  Xbyak::RegExp at(int vector) const;
  void next_row() { advance(ldb_bytes_.get()); }
  const value& ldb_bytes() const { return ldb_bytes_.get(); }

  // For a plan that `streams`: a later line for each that this row has.
  void prefetch_ahead() const;

 private:
  product_function& f_;
  const n_block& columns_;
  int vector_bytes_;
  held_value ldb_bytes_;
};

// Follows the call's `prefetch_walk`, if the plan has one.
class walking_prefetcher {
 public:
  explicit walking_prefetcher(product_function& f);

  // This step's share of an iteration's prefetches.
  void step(int index);

 private:
  product_function& f_;
  std::optional<general_register> next_;
  variable run_end_;
};

struct k_steps {
  int rows;    // of each
  int unroll;  // steps in an iteration
  // Emits one whole step and moves on. `index` counts from 0 within an iteration, if it is in one.
  std::function<void(int index, bool is_in_iteration)> whole;
  // Emits a last step of fewer rows. Without it, such a step is a whole one.
  std::function<void(const value& rows)> partial;
  std::vector<moving_pointers*> pointers;
};

void for_each_k_step(product_function& f, const value& rows, const k_steps& steps);

}  // namespace tilepack::jit
