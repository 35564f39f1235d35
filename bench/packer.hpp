// One contender's way to pack one shape.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "bench/buffers.hpp"
#include "bench/shapes.hpp"

namespace tilepack::bench {

// Packs each copy `repeats` times. The loops are inside, so that nobody pays for std::function.
using packer = std::function<void(std::span<const operands> copies, std::size_t repeats)>;

template <class Pack>
packer make_packer(const Pack& pack) {
  return [pack = pack](std::span<const operands> copies, std::size_t repeats) mutable {
    for (const operands copy : copies) {
      for (std::size_t i = 0; i < repeats; ++i) {
        pack(copy);
        benchmark::ClobberMemory();
      }
    }
  };
}

// For peers, which take one panel a call. `make_kernel(columns)` gives a callable of (src, dst).
template <class MakeKernel>
packer make_panel_packer(const transform_desc& desc, MakeKernel make_kernel) {
  const dim width = desc.dst.panel_width;
  auto first = make_kernel(std::min(width, desc.n));
  if (desc.n <= width)
    return make_packer([first](const operands& at) mutable { first(at.src, at.dst); });

  const auto before_last = static_cast<std::size_t>((desc.n - 1) / width);
  auto last = desc.n % width == 0 ? first : make_kernel(desc.n % width);
  const dim column_stride = desc.src.order == source_order::k_by_n ? 1 : desc.src.ld;
  const std::size_t src_step = bytes_of(width * column_stride, desc.src.type);
  const std::size_t dst_step = bytes_of(desc.dst.panel_stride, desc.dst.type);
  // In ascending order, so that the next panel repairs what a peer wrote past this one.
  return make_packer([=](const operands& at) mutable {
    for (std::size_t i = 0; i < before_last; ++i)
      first(at.src + i * src_step, at.dst + i * dst_step);
    last(at.src + before_last * src_step, at.dst + before_last * dst_step);
  });
}

}  // namespace tilepack::bench
