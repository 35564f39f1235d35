#include "src/cli/sweep.hpp"

#include <array>
#include <cstdint>
#include <random>

namespace tilepack::cli {
namespace {

// Kernels move bits, so one type of each width stands for the others.
constexpr std::array types{data_type::s8, data_type::bf16, data_type::f32};
constexpr std::array orders{source_order::k_by_n, source_order::n_by_k};
constexpr std::array tails{column_tail::untouched, column_tail::zero_filled, column_tail::narrowed};

// One large matrix joins the sweep for this many small ones, until each kind has had its turn.
constexpr dim cases_for_each_large = 100;

// More than any CPU's threshold for streaming.
constexpr dim large_bytes = 9 << 20;

}  // namespace

void for_each_in_sweep(dim seed, dim cases,
                       const std::function<void(const transform_desc&)>& visit) {
  std::mt19937_64 random(static_cast<std::uint64_t>(seed));
  const auto below = [&](dim end) {
    return static_cast<dim>(random() % static_cast<std::uint64_t>(end));
  };
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };

  for (dim i = 0; i < cases; ++i) {
    const dim extent_end = below(50) == 0 ? 700 : 100;
    const data_type type = pick(types);
    transform_desc desc{below(extent_end), below(extent_end), {type, pick(orders)}, {type}};
    desc.src.ld = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
    if (below(2) == 0) desc.src.ld += below(9);
    desc.dst.panel_width = below(2) == 0 ? 1 + below(extent_end) : 8 + 8 * below(8);
    desc.dst.ld = desc.dst.panel_width + (below(3) == 0 ? 1 + below(16) : 0);
    if (below(8) == 0) desc.dst.panel_width = desc.dst.ld = automatic;
    desc.dst.k_align = pick(std::array{automatic, dim{4}, dim{12}, dim{64}});
    desc.dst.tail = pick(tails);
    if (below(3) == 0) desc.dst.panel_stride = resolve(desc).panel_stride + below(70);
    visit(desc);
  }

  dim large_left = cases / cases_for_each_large;
  for (const data_type type : types) {
    for (const source_order order : orders) {
      // Each width up to 64 has a kernel of its own, and the wider ones share another.
      for (const dim width : {16, 32, 48, 64, 128}) {
        if (large_left-- <= 0) return;
        const dim k = 1000 + below(100);
        const dim n = large_bytes / (element_bits(type) / 8) / k;
        visit({k, n, {type, order}, {.type = type, .panel_width = width}});
      }
    }
  }
}

}  // namespace tilepack::cli
