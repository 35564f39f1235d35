// oneDNN's ukernel::transform.
#include "bench/peers/onednn.hpp"

#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_ukernel.h>

#include <map>

namespace tilepack::bench {
namespace {

dnnl_cpu_isa_t onednn_isa(isa ceiling) {
  if (ceiling >= isa::amx) return dnnl_cpu_isa_default;
  if (ceiling >= isa::avx512_bf16) return dnnl_cpu_isa_avx512_core_bf16;
  if (ceiling >= isa::avx512_vnni) return dnnl_cpu_isa_avx512_core_vnni;
  if (ceiling >= isa::avx512) return dnnl_cpu_isa_avx512_core;
  return ceiling >= isa::avx2_vnni ? dnnl_cpu_isa_avx2_vnni : dnnl_cpu_isa_avx2;
}

std::shared_ptr<dnnl_transform> generate(const transform_desc& desc, dim columns) {
  // Older versions accept other widths, and overrun.
  if (desc.dst.ld % 16 != 0 || desc.dst.ld > 64) throw peer_refusal("lacks the panel width");
  const auto order =
      desc.src.order == source_order::k_by_n ? dnnl_pack_type_no_trans : dnnl_pack_type_trans;
  dnnl_transform_t handle = nullptr;
  if (dnnl_transform_create(&handle, desc.k, columns, order, desc.src.ld, desc.dst.ld,
                            onednn_type(desc.src.type), onednn_type(desc.dst.type)) != dnnl_success)
    throw peer_refusal("refuses the shape");
  std::shared_ptr<dnnl_transform> kernel(handle, dnnl_transform_destroy);
  if (dnnl_transform_generate(handle) != dnnl_success) throw peer_refusal("generates no kernel");
  return kernel;
}

packer make_onednn_packer(const transform_desc& desc) {
  return make_panel_packer(desc, [&](dim columns) {
    return [kernel = generate(desc, columns)](const void* src, void* dst) {
      dnnl_transform_execute(kernel.get(), src, dst);
    };
  });
}

// The first panel's kernel alone, though a matrix with a column tail needs a second.
std::shared_ptr<void> create_kernel(const transform_desc& desc) {
  return generate(desc, std::min(desc.n, desc.dst.panel_width));
}

peer load_onednn(isa ceiling) {
  if (ceiling != isa::best && dnnl_set_max_cpu_isa(onednn_isa(ceiling)) != dnnl_success)
    throw peer_refusal("cannot be held to TILEPACK_MAX_ISA");
  const dnnl_version_t& version = *dnnl_version();
  return {.version = std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
                     std::to_string(version.patch),
          .make_packer = make_onednn_packer,
          .make_reordering = onednn_reorder,
          .create_kernel = create_kernel,
          .multiply = onednn_matmul,
          .multiply_small = onednn_brgemm};
}

const peer_loader loader("oneDNN", load_onednn);

}  // namespace

dnnl_data_type_t onednn_type(data_type type) {
  using enum data_type;
  static const std::map<data_type, dnnl_data_type_t> types{
      {f32, dnnl_f32},         {f16, dnnl_f16}, {bf16, dnnl_bf16}, {f8_e4m3, dnnl_f8_e4m3},
      {f8_e5m2, dnnl_f8_e5m2}, {s32, dnnl_s32}, {s8, dnnl_s8},     {u8, dnnl_u8}};
  if (!types.contains(type)) throw peer_refusal("lacks the type");
  return types.at(type);
}

}  // namespace tilepack::bench
