// ONNX Runtime's Gemm and MatMulNBits, each as a model of one node.
#define ORT_API_MANUAL_INIT  // It is opened once its telemetry is off.
#include <onnxruntime_cxx_api.h>

#include <cstdlib>
#include <cstring>
#include <tilepack/cpu.hpp>

#include "bench/peers/peers.hpp"

namespace tilepack::bench {
namespace {

template <class Element>
Ort::Value tensor_over(const aligned_bytes& bytes, const std::vector<dim>& extents) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                                  bytes.as<Element>(), bytes.size() / sizeof(Element),
                                  extents.data(), extents.size());
}

std::vector<Ort::ValueInfo> declare(const char* name, const std::vector<dim>& extents) {
  const Ort::TensorTypeAndShapeInfo tensor(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, extents);
  std::vector<Ort::ValueInfo> values;
  values.emplace_back(name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  return values;
}

// Its inputs after A are constants, which a session packs once.
struct node {
  std::string operation;
  std::string domain;
  std::vector<std::pair<const char*, std::int64_t>> attributes;
  std::function<std::vector<Ort::Value>()> constants;
};

Ort::Session session_for(const node& only, const product& shape) {
  Ort::Graph graph;
  auto inputs = declare("a", {shape.m, shape.k});
  auto outputs = declare("c", {shape.m, shape.n});
  graph.SetInputs(inputs);
  graph.SetOutputs(outputs);
  std::vector<std::string> names{"a"};
  for (Ort::Value& constant : only.constants())
    graph.AddInitializer(names.emplace_back(std::to_string(names.size())), constant, true);
  std::vector<Ort::OpAttr> attributes;
  attributes.reserve(only.attributes.size());
  for (const auto& [name, value] : only.attributes)
    attributes.emplace_back(name, &value, 1, ORT_OP_ATTR_INT);
  Ort::Node added(only.operation, only.domain, "product", names, {"c"}, attributes);
  graph.AddNode(added);
  Ort::Model model({{"", 21}, {"com.microsoft", 1}});
  model.AddGraph(graph);

  static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  return {environment, model, options};
}

work run_sessions(const node& only, const product_data& data, std::size_t weight_bytes) {
  const product& shape = data.shape;
  struct state {
    node constants_owner;
    Ort::Value a, c;
    Ort::RunOptions options{};
    std::vector<Ort::Session> sessions{};
    std::size_t calls = 0;
  };
  const auto all =
      std::make_shared<state>(state{only, tensor_over<float>(data.a, {shape.m, shape.k}),
                                    tensor_over<float>(data.c, {shape.m, shape.n})});
  while (all->sessions.size() < weight_copies(weight_bytes, shape.mode))
    all->sessions.push_back(session_for(only, shape));
  return repeat([all, input = "a", output = "c"] {
    all->sessions[++all->calls % all->sessions.size()].Run(all->options, &input, &all->a, 1,
                                                           &output, &all->c, 1);
  });
}

work multiply(const product_data& data) {
  const product& shape = data.shape;
  if (shape.types.b != data_type::f32 || shape.form != weights::packed) return {};
  const auto constants = [data] {
    std::vector<Ort::Value> values;
    values.push_back(tensor_over<float>(data.b, {data.shape.n, data.shape.k}));
    return values;
  };
  return run_sessions({"Gemm", "", {{"transB", 1}}, constants}, data, data.b.size());
}

// The weights are sixteenths from -8 to 7, so a scale of 1/16 and a zero point in the middle of the
// range hold them exactly.
work multiply_quantized(const product_data& data) {
  const product& shape = data.shape;
  const quantization format = shape.quantized;
  const int bits = element_bits(format.type);
  const dim groups = shape.k / format.group;
  const aligned_bytes elements(bytes_of(shape.n * shape.k, format.type));
  for (dim i = 0; i < shape.n * shape.k; ++i) {
    const int value = static_cast<int>(16 * data.b.as<float>()[i]) + (1 << (bits - 1));
    elements.data()[i * bits / 8] |= static_cast<std::uint8_t>(value << (i * bits % 8));
  }
  const aligned_bytes scales(bytes_of(shape.n * groups, data_type::f32));
  std::fill_n(scales.as<float>(), shape.n * groups, 0.0625F);
  const aligned_bytes zero_points(bytes_of(shape.n * groups, format.type));
  std::memset(zero_points.data(), bits == 4 ? 0x88 : 0x80, zero_points.size());

  const auto constants = [=, n = shape.n] {
    std::vector<Ort::Value> values;
    values.push_back(tensor_over<std::uint8_t>(elements, {n, groups, format.group * bits / 8}));
    values.push_back(tensor_over<float>(scales, {n, groups}));
    if (format.zero_points)
      values.push_back(tensor_over<std::uint8_t>(zero_points, {n, groups * bits / 8}));
    return values;
  };
  // At accuracy level 4, it rounds A to 8 bits.
  return run_sessions({"MatMulNBits",
                       "com.microsoft",
                       {{"K", shape.k},
                        {"N", shape.n},
                        {"bits", bits},
                        {"block_size", format.group},
                        {"accuracy_level", 4}},
                       constants},
                      data, elements.size());
}

peer load_onnxruntime(isa ceiling) {
  if (ceiling < describe_cpu().best) throw peer_refusal("cannot be held to TILEPACK_MAX_ISA");
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  const OrtApiBase& base =
      *TILEPACK_FIND(TILEPACK_CONDA_ROOT "/lib/libonnxruntime.so", OrtGetApiBase)();
  Ort::InitApi(base.GetApi(ORT_API_VERSION));
  return {.version = base.GetVersionString(),
          .multiply = multiply,
          .multiply_quantized = multiply_quantized};
}

const peer_loader loader("ONNX Runtime", load_onnxruntime);

}  // namespace
}  // namespace tilepack::bench
