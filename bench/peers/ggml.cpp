// ggml's Q4_0 and Q8_0, used as llama.cpp does: from the best CPU backend, repacked if it can.
#include <ggml-cpp.h>
#include <ggml-cpu.h>

#include <cmath>
#include <iostream>

#include "bench/peers/peers.hpp"

namespace tilepack::bench {
namespace {

std::string backend;  // The library of the build that runs.

ggml_type type_of(const quantization& format) {
  return element_bits(format.type) == 4 ? GGML_TYPE_Q4_0 : GGML_TYPE_Q8_0;
}

aligned_bytes room_for_blocks(const product& shape) {
  return aligned_bytes(ggml_row_size(type_of(shape.quantized), shape.n * shape.k));
}

work quantize_into(const aligned_bytes& blocks, const product_data& data) {
  return repeat([blocks, data] {
    ggml_quantize_chunk(type_of(data.shape.quantized), data.b.as<float>(), blocks.data(), 0,
                        data.shape.n, data.shape.k, nullptr);
  });
}

work quantize(const product_data& data) {
  const aligned_bytes blocks = room_for_blocks(data.shape);
  work call = quantize_into(blocks, data);
  call(1);
  std::vector<float> back(data.b.size() / sizeof(float));
  ggml_get_type_traits(type_of(data.shape.quantized))
      ->to_float(blocks.data(), back.data(), std::ssize(back));
  const auto is_close = [](float a, float b) { return std::abs(a - b) <= 0.0625F; };
  if (!std::equal(back.begin(), back.end(), data.b.as<float>(), is_close))
    throw peer_refusal("gives wrong weights");
  return call;
}

// One product, with its own copy of the weights.
struct graph {
  graph(const product_data& data, ggml_backend_buffer_type_t memory)
      : context(ggml_init({8 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true})),
        b(ggml_new_tensor_2d(context.get(), type_of(data.shape.quantized), data.shape.k,
                             data.shape.n)),
        buffer(ggml_backend_alloc_ctx_tensors_from_buft(context.get(), memory)),
        c(ggml_mul_mat(
            context.get(), b,
            ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, data.shape.k, data.shape.m))),
        nodes(ggml_new_graph(context.get())) {
    c->src[1]->data = data.a.data();
    c->data = data.c.data();
    ggml_build_forward_expand(nodes, c);
  }

  ggml_context_ptr context;
  ggml_tensor* b;
  ggml_backend_buffer_ptr buffer;
  ggml_tensor* c;
  ggml_cgraph* nodes;
};

// The first kind of buffer that repacks these weights, or else plain memory.
ggml_backend_buffer_type_t best_memory(const product_data& data) {
  auto* const registry = TILEPACK_FIND(backend, ggml_backend_cpu_reg)();
  auto* const device = ggml_backend_reg_dev_get(registry, 0);
  const auto extra_kinds = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(registry, "ggml_backend_dev_get_extra_bufts"));
  for (auto* kind = extra_kinds(device); *kind; ++kind)
    if (ggml_backend_dev_supports_op(device, graph(data, *kind).c)) return *kind;
  return ggml_backend_dev_buffer_type(device);
}

work multiply(const product_data& data) {
  if (data.shape.quantized.group != 32 || data.shape.quantized.zero_points) return {};
  const aligned_bytes blocks = room_for_blocks(data.shape);
  quantize_into(blocks, data)(1);
  auto* const memory = best_memory(data);
  const auto graphs = std::make_shared<std::vector<graph>>();
  while (graphs->size() < weight_copies(blocks.size(), data.shape.mode))
    ggml_backend_tensor_set(graphs->emplace_back(data, memory).b, blocks.data(), 0, blocks.size());

  static ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
  static auto* const pool = TILEPACK_FIND(backend, ggml_threadpool_new)(&one_thread);
  ggml_cplan plan = TILEPACK_FIND(backend, ggml_graph_plan)(graphs->front().nodes, 1, pool);
  return repeat([graphs, plan, scratch = aligned_bytes(plan.work_size),
                 calls = std::make_shared<std::size_t>(),
                 compute = TILEPACK_FIND(backend, ggml_graph_compute)]() mutable {
    plan.work_data = scratch.data();
    compute((*graphs)[++*calls % graphs->size()].nodes, &plan);
  });
}

peer load_ggml(isa ceiling) {
  ggml_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) std::cerr << text;
      },
      nullptr);
  const std::pair<std::string, isa> builds[] = {
      {"sapphirerapids", isa::amx},      {"zen4", isa::avx512_bf16},
      {"cooperlake", isa::avx512_bf16},  {"icelake", isa::avx512_vnni},
      {"cascadelake", isa::avx512_vnni}, {"skylakex", isa::avx512},
      {"alderlake", isa::avx2_vnni},     {"haswell", isa::avx2}};
  for (const auto& [name, level] : builds) {
    backend = TILEPACK_GGML_LIBRARIES "/ggml/backends0/libggml-cpu-" + name + ".so";
    // The score is 0 if the CPU cannot run that build.
    if (level <= ceiling && find<int()>(backend, "ggml_backend_score")() > 0)
      return {.version = std::string(ggml_version()) + " (" + name + ")",
              .multiply_quantized = multiply,
              .quantize = quantize};
  }
  throw peer_refusal("needs AVX2");
}

const peer_loader loader("ggml", load_ggml);

}  // namespace
}  // namespace tilepack::bench
