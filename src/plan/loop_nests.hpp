// The tuning rules: in which order, and in what steps, a block is walked.
#pragma once

#include <vector>

#include "src/plan/tile_shapes.hpp"

namespace tilepack::plan {

// The widths that consumers read. Wider panels hide the cost of a column loop by themselves.
inline constexpr dim usual_columns_multiple = 8;
inline constexpr dim most_usual_columns = 64;

// The columns that fill one cache line of the destination, or 0 if its tiles write no whole lines.
dim line_columns(const kernel_family& family);

// The blocked and streamed routes only take multiples of these, which are powers of two.
dim blocked_columns_multiple(const kernel_family& family);
dim blocked_rows_multiple(const kernel_family& family);

// A short strip of rows would give each panel of this width too short a run of the destination.
bool needs_tall_strips(const kernel_family& family, dim columns);

// Whether `blocked` or `streamed` reads more lines side by side than a cache set holds, and has a
// twin that does not.
bool minds_crowding(const kernel_family& family, route taken, dim columns);

// Fields of `extent` may be `at_run_time`.
std::vector<level> loop_nest(const kernel_family& family, route taken, const block& extent);

}  // namespace tilepack::plan
