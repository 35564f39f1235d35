// Cuts a window into blocks. Tails, padding, K blocks, interleaved runs and the edges of scales all
// end here: kernels only see blocks.
#pragma once

#include "src/pack/call.hpp"
#include "src/pack/plan/routing.hpp"

namespace tilepack::packing {

// A general kernel, or anything else that reads the queue of a `kernel_call`.
using queue_reader = void (*)(const void* src, void* dst, const void* call);

// For a window that is not empty.
// Routes the blocks, which hold each written byte once, and hands them over a queue at a time.
// Without a reader it leaves them in the queue, and returns whether one was enough.
bool cut_window(const kernel_key& key, const routing& routes, const call& asked,
                const transform_args& args, kernel_call& call, queue_reader reader);

}  // namespace tilepack::packing
