#include "src/cli/measure/entries.hpp"

#include <stdexcept>
#include <tilepack/text.hpp>

namespace tilepack::bench {
namespace {

// By the shortest call that the product allows.
work calls_of(const multiplication& kernel, const product_data& data, const aligned_bytes& b) {
  const product& shape = data.shape;
  const aligned_bytes scratch(kernel.scratch_bytes());
  if (shape.mode == cache::cold) {
    const rotation copies = shape.form == weights::plain ? data.plain_b : rotation(b, shape.mode);
    return repeat(
        [=] { kernel.execute(data.a.data(), copies.next(), data.c.data(), scratch.data()); });
  }
  const bool has_bias = shape.output.bias != bias_type::none;
  if (shape.terms == 1 && !has_bias)
    return repeat([=] { kernel.execute(data.a.data(), b.data(), data.c.data(), scratch.data()); });

  gemm_args args{data.a.data(), b.data(), data.c.data(), scratch.data()};
  if (has_bias) args.output.bias = data.bias.data();
  const auto terms = std::make_shared<std::vector<gemm_term>>(data.terms_with(b));
  if (shape.terms > 1) {
    args.batch = terms->data();
    args.batch_size = shape.terms;
  }
  // The other captures keep the memory alive.
  return repeat([kernel, args, data, b, scratch, terms] { kernel.execute(args); });
}

}  // namespace

packing::packing(race& into, const transform_desc& packed, cache mode, std::size_t offset_bytes)
    : row(into),
      desc(packed),
      turns{mode, data_bytes(desc)},
      memory(desc, turns.copies(), offset_bytes),
      check(desc, memory.first()) {
  row.bytes = static_cast<double>(turns.moved_bytes);
}

void packing::enter(const std::string& name, const packer& pack) {
  if (!check.passes(pack))
    throw std::runtime_error(name + " differs from the reference: " + to_string(desc));
  row.contenders.push_back(turns.enter(name, pack, memory));
}

packer whole_matrix_packer(const transform& kernel) {
  return make_packer([kernel](const operands& at) { kernel.execute(at.src, at.dst); });
}

packed_layout layout_for(const product& shape, const options& opts) {
  packed_layout layout = gemm::preferred_layout(
      shape.types.a, shape.quantized ? shape.quantized.type : shape.types.b, opts);
  if (shape.quantized)
    layout.scales =
        group_scales{shape.quantized.group, data_type::f16, shape.quantized.zero_points};
  if (shape.panel_width != automatic) layout.panel_width = shape.panel_width;
  return layout;
}

multiplication kernel_for(const product& shape, const options& opts) {
  if (shape.form == weights::plain) return matmul(shape.plain_desc(), opts);
  gemm_desc desc{shape.m, shape.n, shape.k, shape.types.a, layout_for(shape, opts), shape.types.c};
  desc.output = shape.output;
  desc.quantize_a = shape.quantized.quantize_a;
  return gemm(desc, opts);
}

isa enter_product(race& row, const std::string& name, const product_data& data,
                  const options& opts) {
  const product& shape = data.shape;
  const multiplication kernel = kernel_for(shape, opts);
  const packed_layout layout = layout_for(shape, opts);
  const aligned_bytes b = shape.form == weights::plain ? data.b : data.packed_b(layout);
  work multiply = calls_of(kernel, data, b);
  if (shape.form == weights::repacked) {
    const transform pack({shape.k, shape.n, shape.plain_desc().b, layout}, opts);
    multiply = repeat([pack, data, b, multiply] {
      pack.execute(data.b.data(), b.data());
      multiply(1);
    });
  }
  if (!data.is_computed_by(multiply))
    throw std::runtime_error(name + " differs from the reference: " + shape.name());
  if (row.contenders.empty()) row.operations = shape.operations();
  row.contenders.push_back(timed(name, multiply));
  return kernel.selected_isa();
}

std::vector<product> small_products(const product_types& types) {
  return {{types, 1, 16, 4},       {types, 1, 32, 64},    {types, 4, 32, 64},  {types, 16, 16, 16},
          {types, 23, 23, 23},     {types, 32, 32, 32},   {types, 32, 64, 64}, {types, 64, 64, 64},
          {types, 32, 32, 32, 16}, {types, 4, 64, 16, 32}};
}

std::vector<product> large_products(const product_types& types) {
  return {{types, 128, 768, 768},
          {types, 512, 1536, 576},
          {types, 1024, 1024, 1024},
          {types, 130, 2000, 2000},
          {types, 128, 4096, 4096}};
}

}  // namespace tilepack::bench
