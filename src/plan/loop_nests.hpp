// The tuning rules: in which order, and in what steps, a block is walked.
#pragma once

#include <vector>

#include "src/plan/pack_plan.hpp"

namespace tilepack::plan {

inline constexpr dim cache_line_bytes = 64;

// The columns whose groups fill one cache line of the destination.
inline constexpr dim line_columns = cache_line_bytes / layout::group_bytes;

// The blocked and streamed routes only take a multiple of this many rows.
dim blocked_rows_multiple(const kernel_family& family);

// Fields of `extent` may be `at_run_time`.
std::vector<level> loop_nest(const kernel_family& family, route taken, const block& extent);

}  // namespace tilepack::plan
