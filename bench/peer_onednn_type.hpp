// oneDNN's names for the element types.
#pragma once

#include <oneapi/dnnl/dnnl_types.h>

#include "bench/peers.hpp"

namespace tilepack::bench {

inline dnnl_data_type_t onednn_type(data_type type) {
  switch (type) {
    case data_type::f32:
      return dnnl_f32;
    case data_type::f16:
      return dnnl_f16;
    case data_type::bf16:
      return dnnl_bf16;
    case data_type::f8_e4m3:
      return dnnl_f8_e4m3;
    case data_type::f8_e5m2:
      return dnnl_f8_e5m2;
    case data_type::s32:
      return dnnl_s32;
    case data_type::s8:
      return dnnl_s8;
    case data_type::u8:
      return dnnl_u8;
    default:
      throw peer_refusal("lacks the type");
  }
}

}  // namespace tilepack::bench
