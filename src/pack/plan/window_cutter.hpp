// Cuts a window into blocks. Tails, padding, K blocks, interleaved runs and the edges of scales all
// end here: kernels only see blocks.
#pragma once

#include "src/pack/call.hpp"
#include "src/pack/plan/routing.hpp"

namespace tilepack::packing {

// The same columns of one or more panels.
struct column_span {
  dim panel;
  dim panels;
  dim first;  // within the panel
  dim columns;
};

inline column_span columns_from(dim n, dim end, dim width) {
  const dim panel = n == 0 ? 0 : divide(n, width);
  const dim first = n - panel * width;
  if (first == 0 && end - n > width) return {panel, divide(end - n, width), 0, width};
  return {panel, 1, first, std::min(width - first, end - n)};
}

// The entry of a general kernel.
using queue_reader = void (*)(const void* src, void* dst, const void* call);

// For a window that is not empty.
// Routes the blocks, which hold each written byte once, and hands them over a queue at a time.
// Without a reader it leaves them in the queue, and returns whether one was enough.
bool cut_window(const kernel_key& key, const routing& routes, const call& asked,
                const transform_args& args, kernel_call& call, queue_reader reader);

}  // namespace tilepack::packing
