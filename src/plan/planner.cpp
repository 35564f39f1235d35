#include "src/plan/planner.hpp"

#include <algorithm>

#include "src/plan/loop_nests.hpp"

namespace tilepack::plan {
namespace {

constexpr block any_block{at_run_time, at_run_time, at_run_time, at_run_time, at_run_time,
                          at_run_time, at_run_time, at_run_time, at_run_time};

pass pass_for(const kernel_family& family, content fill, const block& extent) {
  return {extent, fill, store_kind::cached,
          fill == content::zeros ? nest_of_zeros(family) : nest_in_cache(family, extent)};
}

}  // namespace

general_kernel general_kernel_for(const layout::valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  dim columns = desc.dst.panel_width;
  if (desc.n != at_run_time && (columns == automatic || desc.n < columns)) columns = desc.n;
  const bool usual = columns > 0 && columns <= 64 && columns % 8 == 0;
  return {{target, desc.src.order, valid.element_bytes}, usual ? columns : 0};
}

pack_plan plan_general(const general_kernel& kernel) {
  block usual = any_block;
  usual.columns = std::max<dim>(kernel.usual_columns, 8);
  return {kernel.family,
          true,
          {pass_for(kernel.family, content::source, usual),
           pass_for(kernel.family, content::source, any_block),
           pass_for(kernel.family, content::zeros, any_block)}};
}

std::optional<pack_plan> plan_specialised(const layout::geometry& matrix, isa target) {
  const layout::buffer_sizes sizes = layout::sizes_of(matrix, layout::whole(matrix));
  if (matrix.empty() || std::max(sizes.source_bytes, sizes.padded_bytes) > (1U << 28)) {
    return std::nullopt;
  }
  pack_plan plan{{target, matrix.order, matrix.element_bytes}, false, {}};
  for_each_block(matrix, layout::whole(matrix), [&](content fill, const block& part) {
    plan.passes.push_back(pass_for(plan.family, fill, part));
  });
  return plan;
}

}  // namespace tilepack::plan
