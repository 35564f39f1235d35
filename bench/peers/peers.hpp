// The other libraries that tilepack is measured against.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

#include "bench/cases/stage_call.hpp"
#include "src/cli/measure/packer.hpp"
#include "src/cli/measure/product.hpp"

namespace tilepack::bench {

// Thrown by a peer for a shape that it cannot do.
struct peer_refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A peer's one call for a fused stage.
struct reordering {
  packer run;
  transform_desc same;  // Writes the same bytes: the stage, in the peer's nearest layout.
};

// A small bf16 product into f32, with a packed B in one panel.
using page_product = std::function<void(const void* a, const void* b, void* c)>;

// A function is null if the peer is not the yardstick for that job, and returns no work for a kind
// of product that the peer does not offer.
struct peer {
  std::string name{};
  std::string version{};
  packer (*make_packer)(const transform_desc&) = nullptr;
  reordering (*make_reordering)(const stage_call&) = nullptr;
  std::shared_ptr<void> (*create_kernel)(const transform_desc&) = nullptr;
  work (*find_kernel)(const transform_desc&) = nullptr;
  std::function<work(const product_data&)> multiply{};
  work (*multiply_small)(const product_data&) = nullptr;
  work (*multiply_quantized)(const product_data&) = nullptr;
  work (*quantize)(const product_data&) = nullptr;  // B alone. It checks its own result.
  page_product (*make_page_product)(const product&, bool accumulates) = nullptr;
};

// Each installed peer's file has one of these. `load` holds the library to `ceiling`, so that a
// forced instruction set is a fair race, or else throws `peer_refusal`.
struct peer_loader {
  peer_loader(const char* name, peer (*load)(isa ceiling));
};

// What TILEPACK_MAX_ISA gives.
isa isa_ceiling();

// Under that ceiling. One that refused has the reason as its version.
std::vector<peer> load_peers();

// Of a shared library whose symbols must stay its own. It is never closed.
void* find_symbol(const std::string& library, const char* name);

template <class Function>
Function* find(const std::string& library, const char* name) {
  return reinterpret_cast<Function*>(find_symbol(library, name));
}

// With the type that its header declares.
#define TILEPACK_FIND(library, function) find<decltype(function)>(library, #function)

// B for a small product: one panel whose rows are whole vectors.
inline packed_layout one_panel(const product& shape) {
  return {.type = shape.types.b, .panel_width = (shape.n + 15) / 16 * 16};
}

// For peers that pack one panel a call. `make_kernel(columns)` gives a callable of (src, dst).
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
