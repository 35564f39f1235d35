// libxsmm's transforms and products. It is column-major: its `m` is the extent that lies
// contiguous.
#include <libxsmm.h>

#include "bench/peers/peers.hpp"

namespace tilepack::bench {
namespace {

libxsmm_blasint narrow(dim value) { return static_cast<libxsmm_blasint>(value); }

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

work find_kernel(const transform_desc& desc) {
  const request wanted = request_for(desc, std::min(desc.n, desc.dst.panel_width));
  generate(wanted);
  return repeat([wanted] { wanted.dispatch(); });
}

// Its C is our C transposed, so its A is our B.
libxsmm_gemmfunction generate(const product& shape, bool accumulates,
                              const libxsmm_gemm_batch_reduce_config& batch = {}) {
  const bool is_bf16 = shape.types.a == data_type::bf16;
  if (is_bf16 && shape.k % 2 != 0) throw peer_refusal("needs whole groups of K");
  const libxsmm_datatype type = is_bf16 ? LIBXSMM_DATATYPE_BF16 : LIBXSMM_DATATYPE_F32;
  const libxsmm_gemm_shape extents = libxsmm_create_gemm_shape(
      narrow(shape.n), narrow(shape.m), narrow(shape.k), narrow(one_panel(shape).panel_width),
      narrow(shape.k), narrow(shape.n), type, type, LIBXSMM_DATATYPE_F32, LIBXSMM_DATATYPE_F32);
  libxsmm_bitfield flags = accumulates ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_BETA_0;
  if (is_bf16) flags |= LIBXSMM_GEMM_FLAG_VNNI_A;
  const libxsmm_gemmfunction kernel =
      shape.terms == 1 ? libxsmm_dispatch_gemm(extents, flags, LIBXSMM_GEMM_PREFETCH_NONE)
                       : libxsmm_dispatch_brgemm(extents, flags, LIBXSMM_GEMM_PREFETCH_NONE, batch);
  if (!kernel) throw peer_refusal("generates no kernel");
  return kernel;
}

// A batch goes by fixed strides, which spares libxsmm the list of addresses that tilepack reads.
work multiply_small(const product_data& data) {
  const dim terms = data.shape.terms;
  const aligned_bytes b = data.packed_b(one_panel(data.shape));
  const auto stride = [&](const aligned_bytes& all) { return narrow(std::ssize(all) / terms); };
  const libxsmm_gemmfunction kernel = generate(data.shape, false,
                                               {LIBXSMM_GEMM_BATCH_REDUCE_STRIDE, stride(b),
                                                stride(data.a), static_cast<unsigned char>(terms)});
  const auto count = std::make_shared<unsigned long long>(terms);
  libxsmm_gemm_param args{};
  args.op.tertiary = count.get();
  args.a.primary = b.data();
  args.b.primary = data.a.data();
  args.c.primary = data.c.data();
  return repeat([kernel, args, b, count] { kernel(&args); });
}

page_product make_page_product(const product& shape, bool accumulates) {
  return [kernel = generate(shape, accumulates), args = libxsmm_gemm_param{}](
             const void* a, const void* b, void* c) mutable {
    args.a.primary = const_cast<void*>(b);
    args.b.primary = const_cast<void*>(a);
    args.c.primary = c;
    kernel(&args);
  };
}

int libxsmm_isa(isa ceiling) {
  if (ceiling >= isa::amx) return LIBXSMM_X86_ALLFEAT;
  if (ceiling >= isa::avx512_bf16) return LIBXSMM_X86_AVX512_CPX;
  if (ceiling >= isa::avx512_vnni) return LIBXSMM_X86_AVX512_CLX;
  return ceiling >= isa::avx512 ? LIBXSMM_X86_AVX512_SKX : LIBXSMM_X86_AVX2;
}

peer load_libxsmm(isa ceiling) {
  libxsmm_init();
  if (libxsmm_isa(ceiling) < libxsmm_get_target_archid())
    libxsmm_set_target_archid(libxsmm_isa(ceiling));
  return {.version = LIBXSMM_CONFIG_VERSION,
          .make_packer = make_libxsmm_packer,
          .find_kernel = find_kernel,
          .multiply_small = multiply_small,
          .make_page_product = make_page_product};
}

const peer_loader loader("libxsmm", load_libxsmm);

}  // namespace

}  // namespace tilepack::bench
