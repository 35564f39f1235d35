#include "bench/cases/generated_shapes.hpp"

#include <iterator>
#include <random>
#include <set>
#include <tilepack/text.hpp>
#include <utility>

namespace tilepack::bench {
namespace {

constexpr source_order both_orders[] = {source_order::k_by_n, source_order::n_by_k};

struct model_widths {
  dim hidden;
  dim feed_forward;
};

constexpr model_widths models[] = {
    {384, 1536},    // MiniLM
    {576, 1536},    // SmolLM 135M
    {768, 3072},    // BERT base
    {896, 4864},    // Qwen2 0.5B
    {1024, 4096},   // BERT large
    {1152, 4304},   // SigLIP So400m
    {1280, 5120},   // Whisper large
    {1536, 8960},   // Qwen2 1.5B
    {1600, 6400},   // GPT-2 XL
    {2048, 5632},   // TinyLlama
    {2304, 9216},   // Gemma 2 2B
    {3072, 8192},   // Phi-3 mini
    {4096, 11008},  // Llama 2 7B
};

const char* size_class_of(std::size_t bytes) {
  if (bytes > std::size_t{16} << 20) return "model";
  return bytes > std::size_t{256} << 10 ? "layer" : "block";
}

shape dense_shape(data_type type, source_order order, dim k, dim n, dim panel_width = 32) {
  transform_desc desc{.k = k,
                      .n = n,
                      .src = {type, order, order == source_order::k_by_n ? n : k},
                      .dst = {.type = type, .panel_width = panel_width}};
  desc.dst = resolve(desc);
  return {size_class_of(data_bytes(desc)), desc};
}

std::set<dim> swept_extents() {
  std::set<dim> extents{1};
  for (dim power = 2; power <= 16384; power *= 2) extents.insert({power - 1, power, power + 1});
  return extents;
}

}  // namespace

std::vector<shape> random_shapes(unsigned seed) {
  constexpr std::size_t count = 18;                         // Three of each type and order.
  constexpr std::size_t max_bytes = std::size_t{64} << 20;  // Bounds the time of a run.
  constexpr data_type types[] = {data_type::bf16, data_type::s8, data_type::f32};
  std::mt19937 random(seed);
  std::vector<shape> drawn;
  std::set<std::string> names;
  while (drawn.size() < count) {
    const auto [hidden, wide] = models[random() % std::size(models)];
    // A projection, fused Q, K and V, and the two halves of a feed-forward layer.
    const std::pair<dim, dim> matrices[] = {
        {hidden, hidden}, {hidden, 3 * hidden}, {hidden, wide}, {wide, hidden}};
    const auto [k, n] = matrices[random() % std::size(matrices)];
    const shape next = dense_shape(types[drawn.size() % 3], both_orders[drawn.size() % 2], k, n,
                                   dim{16} << random() % 3);
    if (data_bytes(next.desc) <= max_bytes && names.insert(next.name()).second)
      drawn.push_back(next);
  }
  return drawn;
}

std::vector<sweep_point> sweep_points() {
  constexpr dim fixed = 256;
  std::vector<sweep_point> points;
  for (const data_type type : {data_type::bf16, data_type::s8}) {
    for (const source_order order : both_orders) {
      const std::string form = std::string(to_string(type)) + "/" + to_string(order);
      for (const dim k : swept_extents())
        points.push_back({"k/" + form, k, dense_shape(type, order, k, fixed)});
      for (const dim n : swept_extents())
        points.push_back({"n/" + form, n, dense_shape(type, order, fixed, n)});
    }
  }
  return points;
}

std::vector<shape> shapes_to_misalign() {
  std::vector<shape> shapes;
  for (const dim extent : {64, 1024, 4096})
    for (const source_order order : both_orders)
      shapes.push_back(dense_shape(data_type::bf16, order, extent, extent));
  return shapes;
}

std::vector<shape> model_shapes() {
  return {dense_shape(data_type::bf16, source_order::k_by_n, 4096, 14336),
          dense_shape(data_type::bf16, source_order::n_by_k, 4096, 14336)};
}

}  // namespace tilepack::bench
