// oneDNN's reorder primitive.
#include <array>
#include <oneapi/dnnl/dnnl.hpp>
#include <utility>

#include "bench/peers/onednn.hpp"

namespace tilepack::bench {
namespace {

using dnnl::memory;
using tag = memory::format_tag;

memory::data_type type_of(data_type type) {
  return type == data_type::s4 ? memory::data_type::s4
                               : static_cast<memory::data_type>(onednn_type(type));
}

// Both sides of a reorder, and the transform that writes the same.
struct formats {
  memory::desc plain;
  memory::desc packed;
  transform_desc same;
};

// The dimensions are in the source's order, because the scales follow them.
formats blocked_formats(const transform_desc& desc) {
  const packed_layout layout = resolve(desc);
  if (layout.panel_width != 32 || (layout.k_group != 2 && layout.k_group != 4))
    throw peer_refusal("lacks the layout");
  const bool pairs = layout.k_group == 2;
  tag blocked = pairs ? tag::BA16a32b2a : tag::BA16a32b4a;
  if (desc.src.order == source_order::n_by_k) blocked = pairs ? tag::AB16b32a2b : tag::AB16b32a4b;

  const memory::dims extents{stored_rows(desc), row_length(desc)};
  formats result{
      {extents, type_of(desc.src.type), tag::ab}, {extents, type_of(desc.dst.type), blocked}, desc};
  result.same.dst.k_align = 16 * layout.k_group;
  result.same.dst.tail = column_tail::zero_filled;
  return result;
}

// A reorder sums only into a format that a primitive with a zero point chose, and its own panels.
// A 1x1 convolution has such a format on every instruction set, and matmul does not.
formats summing_formats(const dnnl::engine& engine, const transform_desc& desc) {
  if (desc.src.type != data_type::s8) throw peer_refusal("flips no sign");
  constexpr dim pixels = 128;
  dnnl::primitive_attr attributes;
  attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
  const memory::dims extents{desc.n, desc.k, 1};
  const dnnl::convolution_forward::primitive_desc consumer(
      engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      {{1, desc.k, pixels}, memory::data_type::u8, tag::any},
      {extents, memory::data_type::s8, tag::any},
      {{1, desc.n, pixels}, memory::data_type::s32, tag::any}, {1}, {0}, {0}, attributes,
      /*allow_empty=*/true);
  if (!consumer) throw peer_refusal("has no format with sums");

  const tag order = desc.src.order == source_order::k_by_n ? tag::cba : tag::abc;
  formats result{{extents, memory::data_type::s8, order}, consumer.weights_desc(), desc};
  const memory::dims blocks = result.packed.get_inner_blks();
  if (blocks.size() < 2) throw peer_refusal("has no format with sums");
  result.same.dst = {.type = data_type::s8,
                     .k_group = blocks.back(),
                     .panel_width = blocks[blocks.size() - 2],
                     .k_align = result.packed.get_padded_dims()[1],
                     .tail = column_tail::zero_filled};
  result.same.sums_factor = -1;
  result.same.sums_at = sums_place::own_array;
  return result;
}

// Returns the argument that takes the scales.
int set_scales(dnnl::primitive_attr& attributes, const transform_desc& desc, block_values block) {
  if (desc.src.order == source_order::n_by_k) std::swap(block.k, block.n);
  const int argument = element_bits(desc.dst.type) <= 8 ? DNNL_ARG_DST : DNNL_ARG_SRC;
  const int mask = (block.k == automatic ? 0 : 1) + (block.n == automatic ? 0 : 2);
  attributes.set_scales(argument, mask,
                        mask == 3 ? memory::dims{block.k, block.n} : memory::dims{});
  return DNNL_ARG_ATTR_SCALES | argument;
}

}  // namespace

reordering onednn_reorder(const stage_call& call) {
  const transform_desc& desc = call.row().desc;
  if (call.row().gathers()) throw peer_refusal("has no gather");
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const formats chosen = desc.column_sums ? summing_formats(engine, desc) : blocked_formats(desc);

  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const int scales_argument = desc.scales ? set_scales(attributes, desc, *desc.scales) : 0;
  const dnnl::reorder::primitive_desc found(engine, chosen.plain, engine, chosen.packed, attributes,
                                            /*allow_empty=*/true);
  if (!found) throw peer_refusal("has no such reorder");

  const memory src(chosen.plain, engine, nullptr);
  const memory dst(chosen.packed, engine, nullptr);
  const memory scratch(found.scratchpad_desc(), engine);
  const memory scales({{call.scale_count()}, memory::data_type::f32, tag::a}, engine,
                      const_cast<void*>(call.args().scales));
  const std::array<dnnl_exec_arg_t, 4> args{{{DNNL_ARG_SRC, src.get()},
                                             {DNNL_ARG_DST, dst.get()},
                                             {DNNL_ARG_SCRATCHPAD, scratch.get()},
                                             {scales_argument, scales.get()}}};
  // The captures keep the memory alive.
  const auto run = [kernel = dnnl::reorder(found), engine, stream = dnnl::stream(engine), src, dst,
                    scratch, scales, args, count = desc.scales ? 4 : 3](const operands& at) {
    src.set_data_handle(const_cast<std::uint8_t*>(at.src));
    dst.set_data_handle(at.dst);
    dnnl_primitive_execute(kernel.get(), stream.get(), count, args.data());
  };
  const packer reorder = make_packer(run);
  return {reorder, chosen.same};
}

}  // namespace tilepack::bench
