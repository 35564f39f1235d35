// libxsmm's unary transforms. It is column-major: its `m` is the extent that lies contiguous.
#include <libxsmm.h>

#include <algorithm>

#include "bench/peers.hpp"

namespace tilepack::bench {
namespace {

struct request {
  libxsmm_meltw_unary_type operation;
  libxsmm_meltw_unary_shape shape;

  libxsmm_meltwfunction_unary dispatch() const {
    return libxsmm_dispatch_meltw_unary(operation, shape, LIBXSMM_MELTW_FLAG_UNARY_NONE);
  }
};

request request_for(const transform_desc& desc, dim columns) {
  const dim group = desc.dst.k_group;
  const bool whole_groups = desc.k % group == 0;
  const auto shape = [&](dim m, dim n, dim src_ld, libxsmm_datatype type) {
    const auto narrow = [](dim value) { return static_cast<libxsmm_blasint>(value); };
    return libxsmm_create_meltw_unary_shape(narrow(m), narrow(n), narrow(src_ld),
                                            narrow(desc.dst.ld), type, type, type);
  };

  if (desc.src.order == source_order::n_by_k) {
    // A group fills 32 bits, and that transpose is libxsmm's fastest.
    if (!whole_groups || desc.src.ld % group != 0) throw peer_refusal("needs whole groups of K");
    return {LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_NORMT,
            shape(desc.k / group, columns, desc.src.ld / group, LIBXSMM_DATATYPE_F32)};
  }
  if (group == 2)
    return {whole_groups ? LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_VNNI2
                         : LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_VNNI2_PAD,
            shape(columns, desc.k, desc.src.ld, LIBXSMM_DATATYPE_BF16)};
  if (group == 4)
    return {whole_groups ? LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_VNNI4
                         : LIBXSMM_MELTW_TYPE_UNARY_TRANSFORM_NORM_TO_VNNI4_PAD,
            shape(columns, desc.k, desc.src.ld, LIBXSMM_DATATYPE_I8)};
  return {LIBXSMM_MELTW_TYPE_UNARY_IDENTITY,
          shape(columns, desc.k, desc.src.ld, LIBXSMM_DATATYPE_F32)};
}

libxsmm_meltwfunction_unary generate(const request& wanted) {
  const libxsmm_meltwfunction_unary kernel = wanted.dispatch();
  if (!kernel) throw peer_refusal("generates no kernel");
  return kernel;
}

packer make_libxsmm_packer(const transform_desc& desc) {
  return make_panel_packer(desc, [&](dim columns) {
    return [kernel = generate(request_for(desc, columns)), args = libxsmm_meltw_unary_param{}](
               const void* src, void* dst) mutable {
      args.in.primary = const_cast<void*>(src);
      args.out.primary = dst;
      kernel(&args);
    };
  });
}

finder make_finder(const transform_desc& desc) {
  const request wanted = request_for(desc, std::min(desc.n, desc.dst.panel_width));
  generate(wanted);
  return [wanted](std::size_t repeats) {
    for (std::size_t i = 0; i < repeats; ++i) wanted.dispatch();
  };
}

int libxsmm_isa(isa ceiling) {
  if (ceiling >= isa::amx) return LIBXSMM_X86_ALLFEAT;
  if (ceiling >= isa::avx512_bf16) return LIBXSMM_X86_AVX512_CPX;
  if (ceiling >= isa::avx512_vnni) return LIBXSMM_X86_AVX512_CLX;
  return ceiling >= isa::avx512 ? LIBXSMM_X86_AVX512_SKX : LIBXSMM_X86_AVX2;
}

}  // namespace

peer load_libxsmm(isa ceiling) {
  libxsmm_init();
  if (libxsmm_isa(ceiling) < libxsmm_get_target_archid())
    libxsmm_set_target_archid(libxsmm_isa(ceiling));
  return {.name = "libxsmm",
          .version = LIBXSMM_CONFIG_VERSION,
          .make_packer = make_libxsmm_packer,
          .make_finder = make_finder};
}

}  // namespace tilepack::bench
