// Multiplications beside the peers' and the CPU's peak, or beside a neighbour of their own.
#include <tilepack/text.hpp>

#include "bench/cases/rows.hpp"
#include "src/cli/measure/peak.hpp"

namespace tilepack::bench {
namespace {

template <class Job>
void add_beside_peers(const campaign& run, const std::string& name, const product& shape,
                      Job peer::*job) {
  run.add(name, [&run, shape, job](race& row) {
    const product_data data(shape);
    const isa level = enter_product(row, ours, data);
    enter_peak(row, "peak", shape, level);
    if (shape.types.b == data_type::bf16) {
      product widened = shape;
      widened.types = f32_types;
      enter_product(row, "in f32", product_data(widened));
    }
    run.enter_peers(row, job, data);
    row.run();
  });
}

void add_beside(const campaign& run, const std::string& name, const product& shape,
                const std::string& rival, const product& neighbour) {
  run.add(name, [=](race& row) {
    enter_product(row, ours, product_data(shape));
    enter_product(row, rival, product_data(neighbour));
    row.run();
  });
}

void add_large(const campaign& run, const std::string& call, weights form) {
  for (const product_types& types : {f32_types, bf16_types, u8s8_types}) {
    for (product shape : large_products(types)) {
      shape.form = form;
      // Weights that stay in the cache from the packing to the product, and ones that may not.
      if (form == weights::repacked && shape.m != 128) continue;
      add_beside_peers(run, call + "/" + shape.name(), shape, &peer::multiply);
    }
  }
}

void add_few_rows(const campaign& run) {
  for (const dim m : {1, 2, 4, 8, 16, 32, 64}) {
    for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
      for (const auto& [n, k, mode] : {std::tuple{256, 256, cache::warm},
                                       {768, 768, cache::warm},
                                       {1536, 576, cache::cold},
                                       {4096, 4096, cache::cold}}) {
        const product shape{f32_types, m, n, k, 1, weights::plain, order, mode};
        add_beside_peers(
            run, "few_rows/" + name_of(mode) + "/" + to_string(order) + "/" + shape.extents(),
            shape, &peer::multiply);
      }
    }
  }
}

void add_panels(const campaign& run) {
  for (const product_types& types : {f32_types, bf16_types, u8s8_types}) {
    for (const dim m : {1, 8, 128}) {
      const product shape{types, m, 768, 768};
      for (const dim width : {16, 32, 48, 64}) {
        product forced = shape;
        forced.panel_width = width;
        add_beside(run, "panel/" + shape.name() + "/" + std::to_string(width), forced, "preferred",
                   shape);
      }
    }
  }
}

void add_ragged(const campaign& run) {
  for (const product_types& types : {f32_types, bf16_types, u8s8_types}) {
    for (const dim m : {1, 32}) {
      for (const dim n : {7, 17, 31, 33, 49, 100}) {
        const product shape{types, m, n, 256};
        add_beside(run, "ragged/" + shape.name(), shape, "whole N",
                   {types, m, (n + 15) / 16 * 16, shape.k});
      }
    }
  }
}

void add_output(const campaign& run, const std::string& step, const output_stage& output) {
  for (const product_types& types : {f32_types, bf16_types}) {
    for (const dim k : {64, 128, 512, 2048}) {
      const product alone{types, 128, 768, k};
      product shape = alone;
      shape.types.c = data_type::bf16;
      shape.output = output;
      add_beside(run, "output/" + step + "/" + shape.name(), shape, "alone", alone);
    }
  }
}

product layer_of(dim m, dim n, dim k, const quantization& format) {
  return {.types = f32_types, .m = m, .n = n, .k = k, .mode = cache::cold, .quantized = format};
}

void add_quantized_layer(const campaign& run, const product& shape) {
  const std::string name = to_string(shape.quantized.type) + "/" + shape.extents();
  run.add("quantize_a/" + name, [&run, shape](race& row) {
    const product_data data(shape);
    enter_product(row, ours, data);
    run.enter_peers(row, &peer::multiply_quantized, data);
    row.run();
  });
  product exact = shape;
  exact.quantized.quantize_a = false;
  add_beside(run, "exact/" + name, exact, "bf16",
             {.types = bf16_types, .m = shape.m, .n = shape.n, .k = shape.k, .mode = cache::cold});
}

void add_quantized(const campaign& run) {
  for (const data_type type : {data_type::s4, data_type::s8}) {
    for (const auto& [n, k] : {std::pair{4096, 4096}, {14336, 4096}, {1536, 576}}) {
      for (const dim m : {1, 2, 4, 8, 16, 32, 128, 512})
        add_quantized_layer(run, layer_of(m, n, k, {type, 32, false, true}));
    }
  }
  for (const bool quantize_a : {true, false}) {
    for (const dim m : {1, 16, 128}) {
      const product plain = layer_of(m, 4096, 4096, {data_type::s4, 32, false, quantize_a});
      const std::string name =
          std::string("groups/") + (quantize_a ? "quantize_a/" : "exact/") + plain.extents();
      add_beside(run, name + "/128",
                 layer_of(m, 4096, 4096, {data_type::s4, 128, false, quantize_a}), "plain", plain);
      add_beside(run, name + "/zero_points",
                 layer_of(m, 4096, 4096, {data_type::u4, 32, true, quantize_a}), "plain", plain);
    }
  }
}

}  // namespace

void add_product_rows(const campaign& run) {
  for (const product_types& types : {f32_types, bf16_types})
    for (const product& shape : small_products(types))
      add_beside_peers(run, "small/" + shape.name(), shape, &peer::multiply_small);
  add_few_rows(run);
  add_large(run, "gemm", weights::packed);
  add_large(run, "matmul", weights::plain);
  add_large(run, "pack_then_multiply", weights::repacked);
  add_panels(run);
  add_ragged(run);
  add_output(run, "bias", {.bias = bias_type::f32});
  add_output(run, "silu", {.bias = bias_type::f32, .activation = activation_function::silu});
  add_output(run, "gelu_erf",
             {.bias = bias_type::f32, .activation = activation_function::gelu_erf});
  add_quantized(run);
}

}  // namespace tilepack::bench
