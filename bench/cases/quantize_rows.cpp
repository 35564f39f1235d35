// Finding the scales of a layer's weights while packing them, beside the peers' quantizers.
#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"

namespace tilepack::bench {
namespace {

work quantizing(const product& shape, data_type from, const aligned_bytes& weights) {
  transform_desc desc{shape.k, shape.n, {from, shape.order}, {shape.quantized.type}};
  desc.dst.panel_width = 64;
  desc.dst.scales = group_scales{shape.quantized.group};
  const transform kernel(desc);
  const aligned_bytes packed(kernel.required_bytes());
  const aligned_bytes expected(packed.size());
  kernel.execute(weights.data(), packed.data());
  reference::pack(desc, weights.data(), expected.data());
  if (!std::equal(packed.data(), packed.data() + packed.size(), expected.data()))
    throw std::runtime_error("tilepack differs from the reference: " + to_string(desc));
  return repeat([=] { kernel.execute(weights.data(), packed.data()); });
}

void measure_quantizing(race& row, const product& shape, const campaign& run) {
  const product_data data(shape);
  const aligned_bytes halves = small_numbers(shape.n * shape.k, data_type::bf16);
  row.bytes = static_cast<double>(data.b.size());
  row.contenders.push_back(timed(ours, quantizing(shape, data_type::f32, data.b)));
  row.contenders.push_back(timed("from bf16", quantizing(shape, data_type::bf16, halves)));
  run.enter_peers(row, &peer::quantize, [&](const std::string& name, auto make) {
    row.contenders.push_back(timed(name, make(data)));
  });
  row.run();
}

}  // namespace

void add_quantize_rows(const campaign& run) {
  for (const data_type type : {data_type::s4, data_type::s8}) {
    for (const auto& [n, k] : {std::pair{1536, 576}, {576, 1536}, {4096, 4096}}) {
      product shape{f32_types, 1, n, k};
      shape.quantized.type = type;
      run.add("quantize/" + to_string(type) + "/" + std::to_string(n) + "x" + std::to_string(k),
              [&run, shape](race& row) { measure_quantizing(row, shape, run); });
    }
  }
}

}  // namespace tilepack::bench
