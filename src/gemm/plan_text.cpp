// A product's plan in words.
#include <array>
#include <cstddef>
#include <string>

#include <tilepack/text.hpp>

#include "src/gemm/plan.hpp"

namespace tilepack::multiplying {
namespace {

constexpr std::array method_names{"FMA", "vdpbf16ps", "vpmaddwd", "vpmaddubsw", "vpdpbusd", "AMX"};
constexpr std::array order_names{"packed B", "plain rows of B", "plain columns of B"};
constexpr std::array prefetch_names{"", ", prefetching its streams",
                                    ", prefetching the next block"};

std::string a_text(const route& way) {
  if (!way.a_copy) return "A in place";
  if (way.a_copy->quantizes) return "A quantized in groups of " + std::to_string(way.a_copy->chunk);
  if (way.a_copy->to != a_copy_plan::form::as_given) return "A widened";
  return way.always_copies_a ? "A copied and summed"
                             : "A in place, or copied where that is needed or pays";
}

}  // namespace

std::string to_string(const kernel_plan& kernel) {
  const dim columns = kernel.order == b_order::columns ? inner_columns : kernel.nr();
  std::string text = tilepack::to_string(kernel.a_type) + " by " +
                     tilepack::to_string(kernel.b_type) + " to " +
                     tilepack::to_string(kernel.epilogue.c_type) + ", " +
                     method_names.at(static_cast<std::size_t>(kernel.method)) + " in tiles of " +
                     std::to_string(kernel.mr) + " x " + std::to_string(columns) + " over " +
                     order_names.at(static_cast<std::size_t>(kernel.order)) +
                     prefetch_names.at(static_cast<std::size_t>(kernel.prefetch));
  if (kernel.has_scales())
    text += ", scaled every " + std::to_string(kernel.segments.rows) + " rows";
  if (kernel.takes_partials) return text;
  const block& shape = kernel.fixed;
  return text + ", m=" + std::to_string(shape.m) + " n=" + std::to_string(shape.n) +
         " k=" + std::to_string(shape.k);
}

std::string to_string(const product_plan& plan) {
  if (plan.routes.empty()) return "the scalar reference\n";
  std::string text = tilepack::to_string(plan.level) + " product, " +
                     std::to_string(plan.scratch.total_bytes) + " bytes of scratch\n";
  if (plan.whole) text += "  whole, in one kernel: " + to_string(*plan.whole) + "\n";
  for (const route& way : plan.routes) {
    if (&way != &plan.routes.back()) {
      text += "  up to m=" + std::to_string(way.most_rows);
    } else {
      text += plan.whole ? "  a range" : "  in blocks";
    }
    text += ": " + to_string(way.kernel) + "; MC " + std::to_string(way.mc) + ", KC " +
            std::to_string(way.kc) + "; " + a_text(way) +
            (way.packs_b ? "; B packed a block at a time\n" : "\n");
  }
  return text;
}

}  // namespace tilepack::multiplying
