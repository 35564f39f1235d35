// A drawing of a destination: the lines and cells that are worth showing, and their text.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/cli/destination_map.hpp"

namespace tilepack::cli {

struct picture_line {
  map_line place;
  std::vector<map_cell> cells;  ///< In order, but some may be left out. A gap has none.
};

struct picture {
  int element_bits = 0;
  std::vector<picture_line> lines;  ///< In order, but some may be left out.
};

enum class detail { elided, full };

/// `desc` is valid and has no run-time field. The picture goes on to `least_bytes`, if the
/// destination is shorter. Throws `failure` if a full picture would be too large.
picture draw_destination(const transform_desc& desc, detail shown, dim least_bytes = 0);

/// Gives an element's text.
using element_label = std::function<std::string(dim k, dim n)>;

void print_picture(std::ostream& out, const picture& drawn, const element_label& label);

}  // namespace tilepack::cli
