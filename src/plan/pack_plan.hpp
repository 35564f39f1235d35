// What a packing kernel does, as plain data. The generator spells it out and decides nothing.
#pragma once

#include <string>
#include <vector>

#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "src/plan/block.hpp"

namespace tilepack::plan {

enum class axis { panels, rows, columns };

// What a loop does with the part of its extent that is shorter than a step.
enum class remainder {
  none,    // the pass only gets blocks without one
  peeled,  // hands it to the levels inside; a tile masks it
  halved,  // cuts it into halves of the step, so that every tile has a constant size
};

struct level {
  axis along;
  dim step;
  remainder rest = remainder::peeled;
  dim most_unrolled = 1;  // a constant number of steps up to this becomes straight-line code
};

// The ways through a kernel. Generated code compares these as 64-bit numbers.
enum class route : dim {
  direct,       // any block; the fastest while it stays in the core's own caches
  usual_width,  // the same, for the one panel width that a general kernel knows
  zeros,        // padding: nothing is read
  blocked,      // a large block, in an order that suits the caches
  streamed,     // a larger one, in whole lines that bypass them
  end_of_queue,
};

// One loop nest, outermost level first, around one kind of tile.
struct pass {
  route taken;
  block extent;  // each field is a constant or `at_run_time`
  std::vector<level> levels;
};

// A kernel that takes blocks gets an array of these as its third argument.
struct queued_block {
  route taken;
  block extent;
};

// What a kernel takes the packed bytes for when it adds them to the sums of their columns.
enum class summed { nothing, signed_bytes, unsigned_bytes };

struct kernel_family {
  isa target;
  source_order order;
  dim element_bytes;
  summed sums = summed::nothing;

  dim k_group() const { return layout::group_bytes / element_bytes; }
  bool operator==(const kernel_family&) const = default;
};

struct pack_plan {
  kernel_family family;
  bool takes_blocks;  // if not, every pass runs once, in order
  std::vector<pass> passes;
};

std::string to_string(const pack_plan& plan);

}  // namespace tilepack::plan
