// y = relu(x W^T + bias), with the weights packed once and the columns shared by two threads.
#include <algorithm>
#include <cstddef>
#include <random>
#include <thread>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace {

using namespace tilepack;

constexpr dim inputs = 300;
constexpr dim outputs = 200;

class linear_layer {
 public:
  // `weights` has a row for each output, as frameworks store it.
  linear_layer(const std::vector<float>& weights, const std::vector<float>& bias) : bias_(bias) {
    const transform pack({inputs, outputs, {f32, source_order::n_by_k}, layout_});
    packed_.resize(pack.required_bytes());
    pack.execute(weights.data(), packed_.data());
  }

  void forward(const float* x, dim tokens, float* y) const {
    // Between panels, so that the threads share no weights.
    const dim middle = outputs / 2 / layout_.panel_width * layout_.panel_width;
    const std::jthread helper([&] { compute_columns(x, tokens, y, 0, middle); });
    compute_columns(x, tokens, y, middle, outputs);
  }

 private:
  static constexpr data_type f32 = data_type::f32;

  void compute_columns(const float* x, dim tokens, void* y, dim begin, dim end) const {
    std::vector<std::byte> scratch(product_.scratch_bytes());  // each thread needs its own
    gemm_args args{x, packed_.data(), y, scratch.data()};
    args.shape.m = tokens;
    args.range = {.n_begin = begin, .n_end = end};
    args.output.bias = bias_.data();
    args.output.clamp_min = 0;
    product_.execute(args);
  }

  packed_layout layout_ = gemm::preferred_layout(f32, f32);
  gemm product_{{.m = at_run_time,
                 .n = outputs,
                 .k = inputs,
                 .a_type = f32,
                 .b = layout_,
                 .c_type = f32,
                 .output = {.bias = bias_type::f32, .clamp = true}}};
  std::vector<float> bias_;
  std::vector<std::byte> packed_;
};

// Whole numbers, whose sums are exact in any order.
std::vector<float> made_up(std::size_t count) {
  static std::minstd_rand random;
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 9) - 4;
  return values;
}

}  // namespace

int main() {
  const std::vector<float> weights = made_up(outputs * inputs);
  const std::vector<float> bias = made_up(outputs);
  const linear_layer layer(weights, bias);

  for (const std::size_t tokens : {1U, 37U}) {
    const std::vector<float> x = made_up(tokens * inputs);
    std::vector<float> y(tokens * outputs, -1);
    layer.forward(x.data(), static_cast<dim>(tokens), y.data());

    for (std::size_t i = 0; i < y.size(); ++i) {
      float sum = bias[i % outputs];
      for (std::size_t k = 0; k < inputs; ++k)
        sum += x[i / outputs * inputs + k] * weights[i % outputs * inputs + k];
      if (y[i] != std::max(sum, 0.0F)) return 1;
    }
  }
}
