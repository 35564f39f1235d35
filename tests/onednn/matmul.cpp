#include "tests/onednn/matmul.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

namespace tilepack::test {
namespace {

using dnnl::memory;
using format_tag = memory::format_tag;

constexpr int weight_scales = DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS;

memory::desc array(const memory::dims& extents, data_type type,
                   format_tag format = format_tag::ab) {
  return {extents, static_cast<memory::data_type>(onednn_type(type)), format};
}

dnnl::matmul::primitive_desc choose_kernel(const dnnl::engine& engine, const matmul_problem& p,
                                           bool may_be_empty) {
  dnnl::primitive_attr attributes;
  if (!p.scales.empty()) attributes.set_scales_mask(DNNL_ARG_WEIGHTS, p.scales.size() > 1 ? 2 : 0);
  return {engine,
          array({p.m, p.k}, p.a_type),
          array({p.k, p.n}, p.b_type,
                p.b_order == source_order::k_by_n ? format_tag::ab : format_tag::ba),
          p.bias.empty() ? memory::desc() : array({1, p.n}, data_type::f32),
          array({p.m, p.n}, p.c_type),
          attributes,
          may_be_empty};
}

std::vector<double> run(const dnnl::matmul::primitive_desc& chosen, const matmul_problem& p) {
  const dnnl::engine engine = chosen.get_engine();
  std::deque<byte_vector> buffers;
  std::unordered_map<int, memory> args;
  const auto give = [&](int role, const memory::desc& desc, byte_vector bytes) {
    bytes.resize(desc.get_size() + 4096);  // oneDNN may load whole vectors
    args[role] = memory(desc, engine, buffers.emplace_back(std::move(bytes)).data());
  };
  give(DNNL_ARG_SRC, chosen.src_desc(), encode(p.a, p.a_type));
  give(DNNL_ARG_WEIGHTS, chosen.weights_desc(), encode(p.b, p.b_type));
  if (!p.bias.empty()) give(DNNL_ARG_BIAS, chosen.bias_desc(), encode(p.bias, data_type::f32));
  if (!p.scales.empty()) {
    give(weight_scales, array({std::ssize(p.scales)}, data_type::f32, format_tag::a),
         encode(p.scales, data_type::f32));
  }
  give(DNNL_ARG_DST, chosen.dst_desc(), {});

  dnnl::stream stream(engine);
  dnnl::matmul(chosen).execute(stream, args);
  stream.wait();
  buffers.back().resize(chosen.dst_desc().get_size());
  return decode(buffers.back(), p.c_type);
}

}  // namespace

byte_vector encode(const std::vector<float>& numbers, data_type type) {
  const auto size = static_cast<std::size_t>(element_bits(type) / 8);
  byte_vector elements(numbers.size() * size);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    auto bits = std::bit_cast<std::uint32_t>(numbers[i]);
    if (type == data_type::bf16) bits >>= 16;
    if (size == 1) bits = static_cast<std::uint32_t>(static_cast<int>(numbers[i]));
    std::memcpy(&elements[i * size], &bits, size);
  }
  return elements;
}

std::vector<double> decode(const byte_vector& elements, data_type type) {
  std::vector<double> numbers(elements.size() / 4);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::int32_t bits = 0;
    std::memcpy(&bits, &elements[i * 4], 4);
    numbers[i] = type == data_type::s32 ? bits : double{std::bit_cast<float>(bits)};
  }
  return numbers;
}

std::vector<double> onednn_matmul(const matmul_problem& problem) {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  if (const auto chosen = choose_kernel(engine, problem, true)) return run(chosen, problem);
  matmul_problem widened = problem;
  widened.a_type = widened.b_type = widened.c_type = data_type::f32;
  return run(choose_kernel(engine, widened, false), widened);
}

}  // namespace tilepack::test
