#include "src/layout/operands.hpp"

#include <limits>
#include <utility>

#include "src/layout/measure.hpp"

namespace tilepack::layout {
namespace {

value_grid grid_of(const valid_desc& valid, const geometry& matrix, const block_values& values,
                   const char* owner) {
  value_grid grid{row_of(values.type).bits, std::max<dim>(values.k, 0), std::max<dim>(values.n, 0)};
  if (matrix.empty()) return grid;
  const auto count = [](dim extent, dim block) {
    return block == 0 ? 1 : divide(extent - 1, block) + 1;
  };
  const bool by_k = rows_are_k(valid.desc, values);
  dim rows = count(matrix.k, grid.k_extent);
  dim row_length = count(matrix.n, grid.n_extent);
  if (!by_k) std::swap(rows, row_length);
  if (valid.gathers() && (by_k ? values.k : values.n) != automatic) rows = 2;

  const dim ld = values.ld == automatic ? row_length : values.ld;
  if (ld < row_length && rows > 1) {
    refuse(status::invalid_argument, owner, ".ld is ", ld, ", but a row of the array has ",
           row_length, " values; use ", row_length, " or more, or leave it automatic");
  }
  rules::overflow_watch size;
  size.multiply(size.add(size.multiply(rows - 1, ld), row_length), address_units(grid.bits));
  if (size.overflowed()) {
    refuse(status::too_large, owner, ".ld is ", ld, " and the array has ", rows,
           " rows, but it must be smaller than 2^63 bytes");
  }
  // A stride that is never taken could overflow in bytes.
  (by_k ? grid.k_stride : grid.n_stride) = rows > 1 ? ld : 0;
  (by_k ? grid.n_stride : grid.k_stride) = 1;
  return grid;
}

}  // namespace

operand_grids measure_operands(const valid_desc& valid, const geometry& matrix) {
  const transform_desc& desc = valid.desc;
  const dim gathered = valid.gathers() && !matrix.empty() ? matrix.plain_rows() : 0;
  if (gathered > std::numeric_limits<dim>::max() / valid.index_bytes()) {
    refuse(status::too_large, matrix.order == source_order::k_by_n ? "k is " : "n is ", gathered,
           ", but the indices must be smaller than 2^63 bytes");
  }
  return {
      desc.scales ? grid_of(valid, matrix, *desc.scales, "scales") : value_grid{},
      desc.zero_points ? grid_of(valid, matrix, *desc.zero_points, "zero_points") : value_grid{}};
}

}  // namespace tilepack::layout
