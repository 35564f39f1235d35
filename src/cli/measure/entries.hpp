// tilepack's own contenders, each checked against the reference first. Wrong output throws.
#pragma once

#include <string>
#include <tilepack/gemm.hpp>
#include <tilepack/transform.hpp>
#include <vector>

#include "src/cli/measure/output_check.hpp"
#include "src/cli/measure/packer_turns.hpp"
#include "src/cli/measure/product.hpp"

namespace tilepack::bench {

// The buffers of a packing row, which must outlive its race.
struct packing {
  packing(race& into, const transform_desc& packed, cache mode, std::size_t offset_bytes = 0);

  void enter(const std::string& name, const packer& pack);

  race& row;
  transform_desc desc;
  packer_turns turns;
  buffers memory;
  output_check check;
};

packer whole_matrix_packer(const transform& kernel);

// The layout that B is packed in, and the `gemm` or `matmul`.
packed_layout layout_for(const product& shape, const options& opts = {});
multiplication kernel_for(const product& shape, const options& opts = {});

// Returns the level that runs.
isa enter_product(race& row, const std::string& name, const product_data& data,
                  const options& opts = {});

// One kernel's worth of work each, and layers.
std::vector<product> small_products(const product_types& types);
std::vector<product> large_products(const product_types& types);

}  // namespace tilepack::bench
