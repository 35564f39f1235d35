// One call of a transform, with its shape and window checked.
#pragma once

#include <tilepack/transform.hpp>

#include "src/pack/append.hpp"
#include "src/pack/measure.hpp"
#include "src/pack/operands.hpp"

namespace tilepack::packing {

struct call {
  geometry matrix;
  region window;
  operand_grids grids;
};

// `Basic` promises `valid.is_basic`.
template <bool Basic = false>
[[gnu::always_inline]] inline call measure_args(const valid_desc& valid,
                                                const transform_args& args) {
  if (!Basic && args.plain_is_window &&
      (valid.gathers() || valid.has_format() ||
       valid.desc.kind == transform_kind::convert_packed)) {
    refuse(status::invalid_argument, "plain_is_window is true, but ",
           valid.gathers()      ? "with gather the indices say where each row is"
           : valid.has_format() ? "src.format is not plain"
                                : "convert_packed has no plain buffer",
           "; leave it false");
  }
  if (args.stores > store_hint::streaming) {
    refuse(status::invalid_argument, "stores is ", static_cast<unsigned>(args.stores),
           ", which is no store_hint; use by_size, cached or streaming");
  }
  const geometry matrix =
      measure_call<Basic>(valid, args.shape, args.plain_is_window ? &args.window : nullptr);
  const region window = locate(matrix.k, matrix.n, args.window);
  if (args.plain_is_window) check_append(valid, args.shape, matrix);
  if constexpr (Basic) return {matrix, window, {}};
  if (matrix.scale_rows != 0 && !valid.unpacks()) check_whole_groups(matrix, window);
  check_whole_bytes(valid, matrix, window);
  return {matrix, window, measure_operands(valid, matrix)};
}

// The whole of a matrix. Refuses a descriptor with a field that is `at_run_time`.
inline call whole_call(const valid_desc& valid) {
  const geometry matrix = fixed_geometry(valid);
  return {matrix, whole(matrix), measure_operands(valid, matrix)};
}

}  // namespace tilepack::packing
