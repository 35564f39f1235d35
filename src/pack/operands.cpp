#include "src/pack/operands.hpp"

#include <utility>

#include "src/pack/measure.hpp"

namespace tilepack::packing {
namespace {

value_grid grid_of(const valid_desc& valid, const geometry& matrix, const block_values& values,
                   const char* ld_field) {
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
  rules::check_rows(rows, row_length, ld, grid.bits, "", ld_field, "k is ", matrix.k, ", n is ",
                    matrix.n);
  // A stride that is never taken could overflow in bytes.
  (by_k ? grid.k_stride : grid.n_stride) = rows > 1 ? ld : 0;
  (by_k ? grid.n_stride : grid.k_stride) = 1;
  return grid;
}

}  // namespace

operand_grids measure_operands(const valid_desc& valid, const geometry& matrix) {
  const transform_desc& desc = valid.desc;
  return {desc.scales ? grid_of(valid, matrix, *desc.scales, "scales.ld") : value_grid{},
          desc.zero_points ? grid_of(valid, matrix, *desc.zero_points, "zero_points.ld")
                           : value_grid{}};
}

}  // namespace tilepack::packing
