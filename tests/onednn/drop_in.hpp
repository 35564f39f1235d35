#pragma once

#include <tilepack/dnnl_compat.hpp>

#include "tests/onednn/oracle.hpp"

namespace tilepack::test {

// The drop-in for what panel_desc() gives.
inline dnnl_compat::transform drop_in(const transform_desc& desc, dnnl_compat::padding fill,
                                      isa level = isa::best) {
  using dnnl::ukernel::pack_type;
  const auto type = static_cast<dnnl::memory::data_type>(onednn_type(desc.src.type));
  const auto order =
      desc.src.order == source_order::k_by_n ? pack_type::no_trans : pack_type::trans;
  return dnnl_compat::transform(desc.k, desc.n, order, desc.src.ld, desc.dst.panel_width, type,
                                type, fill, /*allow_empty=*/false, {level});
}

}  // namespace tilepack::test
