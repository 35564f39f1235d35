// Shapes beyond the listed ones, so that a cliff cannot hide between those.
#pragma once

#include <string>
#include <vector>

#include "src/cli/measure/shapes.hpp"

namespace tilepack::bench {

// Distinct weight matrices of real models. A seed gives the same ones on every machine.
std::vector<shape> random_shapes(unsigned seed);

// One extent takes a value, and the other stays fixed.
struct sweep_point {
  std::string series;  // Such as "k/bf16/k_by_n", where K moves.
  dim extent;
  shape packed;
};

// In ascending order within each series.
std::vector<sweep_point> sweep_points();

// A block, a layer and a model shape, in both orders.
std::vector<shape> shapes_to_misalign();

// Far larger than any cache, in both orders.
std::vector<shape> model_shapes();

}  // namespace tilepack::bench
