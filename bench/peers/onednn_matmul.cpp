// oneDNN's matmul primitive and ukernel::brgemm.
#include <oneapi/dnnl/dnnl_ukernel.h>

#include <array>
#include <oneapi/dnnl/dnnl.hpp>
#include <string_view>

#include "bench/peers/onednn.hpp"

namespace tilepack::bench {
namespace {

using tag = dnnl::memory::format_tag;

dnnl::memory::desc matrix(dim rows, dim columns, data_type type, tag format) {
  return {{rows, columns}, static_cast<dnnl::memory::data_type>(onednn_type(type)), format};
}

tag plain_format(const product& shape) {
  return shape.order == source_order::n_by_k ? tag::ba : tag::ab;
}

dnnl::matmul::primitive_desc choose_kernel(const dnnl::engine& engine, const product& shape) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const tag b_format = shape.form == weights::plain ? plain_format(shape) : tag::any;
  dnnl::matmul::primitive_desc chosen(engine, matrix(shape.m, shape.k, shape.types.a, tag::ab),
                                      matrix(shape.k, shape.n, shape.types.b, b_format),
                                      matrix(shape.m, shape.n, shape.types.c, tag::ab), attributes,
                                      /*allow_empty=*/true);
  if (!chosen || std::string_view(chosen.impl_info_str()).starts_with("ref"))
    throw peer_refusal("has no kernel for the type");
  return chosen;
}

}  // namespace

work onednn_matmul(const product_data& data) {
  const product& shape = data.shape;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto chosen = choose_kernel(engine, shape);

  const bool packs = shape.form != weights::plain;
  const aligned_bytes b_bytes = packs ? aligned_bytes(chosen.weights_desc().get_size()) : data.b;
  const dnnl::memory b(chosen.weights_desc(), engine, b_bytes.data());
  const dnnl::memory plain(matrix(shape.k, shape.n, shape.types.b, plain_format(shape)), engine,
                           data.b.data());
  const dnnl::reorder reorder = packs ? dnnl::reorder(plain, b) : dnnl::reorder();
  const auto pack = [reorder, stream, plain, b] {
    const std::array<dnnl_exec_arg_t, 2> args{
        {{DNNL_ARG_FROM, plain.get()}, {DNNL_ARG_TO, b.get()}}};
    dnnl_primitive_execute(reorder.get(), stream.get(), args.size(), args.data());
  };
  if (shape.form == weights::packed) pack();
  stream.wait();

  const dnnl::memory a(chosen.src_desc(), engine, data.a.data());
  const dnnl::memory c(chosen.dst_desc(), engine, data.c.data());
  const dnnl::memory scratch(chosen.scratchpad_desc(), engine);
  // The captures keep the memory alive.
  return repeat([kernel = dnnl::matmul(chosen), engine, stream, a, b, c, scratch, data, pack,
                 copies = packs ? rotation(b_bytes, shape.mode) : data.plain_b] {
    b.set_data_handle(copies.next());
    if (data.shape.form == weights::repacked) pack();
    const std::array<dnnl_exec_arg_t, 4> args{{{DNNL_ARG_SRC, a.get()},
                                               {DNNL_ARG_WEIGHTS, b.get()},
                                               {DNNL_ARG_DST, c.get()},
                                               {DNNL_ARG_SCRATCHPAD, scratch.get()}}};
    dnnl_primitive_execute(kernel.get(), stream.get(), args.size(), args.data());
  });
}

work onednn_brgemm(const product_data& data) {
  const product& shape = data.shape;
  const packed_layout layout = one_panel(shape);
  dnnl_brgemm_t handle = nullptr;
  if (dnnl_brgemm_create(&handle, shape.m, shape.n, shape.k, shape.terms, shape.k,
                         layout.panel_width, shape.n, onednn_type(shape.types.a),
                         onednn_type(shape.types.b), dnnl_f32) != dnnl_success)
    throw peer_refusal("refuses the shape");
  const std::shared_ptr<dnnl_brgemm> kernel(handle, dnnl_brgemm_destroy);
  std::size_t scratch_bytes = 0;
  if (dnnl_brgemm_set_add_C(handle, 0) != dnnl_success ||
      dnnl_brgemm_finalize(handle) != dnnl_success ||
      dnnl_brgemm_generate(handle) != dnnl_success ||
      dnnl_brgemm_get_scratchpad_size(handle, &scratch_bytes) != dnnl_success)
    throw peer_refusal("has no kernel for the type");

  const aligned_bytes b = data.packed_b(layout);
  std::vector<dnnl_dim_t> offsets;
  for (const gemm_term& term : data.terms_with(b)) {
    offsets.push_back(static_cast<const std::uint8_t*>(term.a) - data.a.data());
    offsets.push_back(static_cast<const std::uint8_t*>(term.b) - b.data());
  }
  const work multiply = repeat([=, scratch = aligned_bytes(scratch_bytes)] {
    dnnl_brgemm_execute(handle, data.a.data(), b.data(), offsets.data(), data.c.data(),
                        scratch.data());
  });
  return [kernel, multiply](std::size_t calls) {
    dnnl_brgemm_set_hw_context(kernel.get());
    multiply(calls);
    dnnl_brgemm_release_hw_context();
  };
}

}  // namespace tilepack::bench
