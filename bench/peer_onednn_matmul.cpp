#include "bench/peer_onednn_matmul.hpp"

#include <array>
#include <oneapi/dnnl/dnnl.hpp>
#include <string_view>

#include "bench/peer_onednn_type.hpp"

namespace tilepack::bench {
namespace {

using tag = dnnl::memory::format_tag;

dnnl::memory::desc matrix(dim rows, dim columns, data_type type, tag format) {
  return {{rows, columns}, static_cast<dnnl::memory::data_type>(onednn_type(type)), format};
}

dnnl::matmul::primitive_desc choose_kernel(const dnnl::engine& engine, const product& shape) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const tag b_format = shape.form == weights::plain ? tag::ba : tag::any;
  dnnl::matmul::primitive_desc chosen(engine, matrix(shape.m, shape.k, shape.types.a, tag::ab),
                                      matrix(shape.k, shape.n, shape.types.b, b_format),
                                      matrix(shape.m, shape.n, shape.types.c, tag::ab), attributes,
                                      /*allow_empty=*/true);
  if (!chosen || std::string_view(chosen.impl_info_str()).starts_with("ref"))
    throw peer_refusal("has no kernel for the type");
  return chosen;
}

}  // namespace

multiplier make_onednn_multiplier(const product_data& data) {
  const product& shape = data.shape;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto chosen = choose_kernel(engine, shape);

  const bool packs = shape.form != weights::plain;
  const aligned_bytes b_bytes = packs ? aligned_bytes(chosen.weights_desc().get_size()) : data.b;
  const dnnl::memory b(chosen.weights_desc(), engine, b_bytes.data());
  const dnnl::memory plain(matrix(shape.k, shape.n, shape.types.b, tag::ba), engine, data.b.data());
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
  // Through the C API, which builds no map for each call. The captures keep the memory alive.
  return [kernel = dnnl::matmul(chosen), engine, stream, a, b, c, scratch, data, b_bytes, pack] {
    if (data.shape.form == weights::repacked) pack();
    const std::array<dnnl_exec_arg_t, 4> args{{{DNNL_ARG_SRC, a.get()},
                                               {DNNL_ARG_WEIGHTS, b.get()},
                                               {DNNL_ARG_DST, c.get()},
                                               {DNNL_ARG_SCRATCHPAD, scratch.get()}}};
    dnnl_primitive_execute(kernel.get(), stream.get(), args.size(), args.data());
  };
}

}  // namespace tilepack::bench
