// The tables that end a run.
#pragma once

#include "bench/rows.hpp"

namespace tilepack::bench {

// Times and ratios, a line a shape.
void print_shapes(const campaign& run);

// The same, a line a stage.
void print_stages(const campaign& run);

// Speeds and ratios, a line a multiplication.
void print_products(const campaign& run);

// The machine and the peers, then goal, measured, and met or not.
void print_goals(const campaign& run);

}  // namespace tilepack::bench
