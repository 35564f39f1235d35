// For a B with scales: cuts K into segments, and adds each one's scaled accumulators to totals.
#pragma once

#include <functional>

#include "jit/gemm/n_block.hpp"

namespace tilepack::jit {

// The totals start the stack area, a row of the block at a time.
Xbyak::RegExp total_address(product_function& f, const n_block& columns, int row, int vector);
int totals_bytes(const product_function& f, const n_block& columns, int rows);

void clear_totals(product_function& f, const n_block& columns, int rows);

class segments {
 public:
  // For one term, whose B this is.
  segments(product_function& f, const n_block& columns, const value& b);

  // Emits the body once, to run for each segment. It is given the segment's rows.
  void for_each(const std::function<void(const value& rows)>& body);

  // Sets accumulators, of the tile's rows from `first_row` on, to what takes off B's zero points.
  void start(const accumulators& sums, int first_row = 0) const;

  // Adds to `totals`, or else to those on the stack.
  void finish(const accumulators& sums, int first_row, const accumulators* totals = nullptr) const;

 private:
  void load_record(const Xbyak::Xmm& result, int vector, const value& offset_bytes,
                   data_type type) const;
  void load_zero_points(const Xbyak::Xmm& result, int vector) const;
  void next_record();

  product_function& f_;
  const multiplying::segment_plan& plan_;
  const n_block& columns_;
  variable b_record_;
  variable a_record_;
  variable group_rows_left_;
};

}  // namespace tilepack::jit
