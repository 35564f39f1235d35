// The tables and plots that end a run.
#pragma once

#include "bench/rows.hpp"

namespace tilepack::bench {

// Times and ratios, a line a shape.
void print_shapes(const campaign& run);

// Speeds, a line an extent and a column a series.
void print_sweeps(const campaign& run);

// One thread's times beside two threads'.
void print_threads(const campaign& run);

// Times and ratios, a line a stage.
void print_stages(const campaign& run);

// Speeds and ratios, a line a multiplication.
void print_products(const campaign& run);

// The machine and the peers, then goal, measured, and met or not.
void print_goals(const campaign& run);

// An SVG file for each kind of row that ran. The directory must exist.
void write_plots(const campaign& run, const std::string& directory);

}  // namespace tilepack::bench
