// How fast this CPU multiplies when nothing has to be loaded.
#pragma once

#include <optional>
#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "bench/product_data.hpp"

namespace tilepack::bench {

struct peak_loop {
  multiplier run;
  double operations;
};

// A loop on registers alone, of the instructions that multiply `type` exactly at `level`, which
// must be a multiplication's `selected_isa()`. The reference has none.
std::optional<peak_loop> make_peak_loop(data_type type, isa level);

}  // namespace tilepack::bench
