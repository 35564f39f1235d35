#include "src/cli/demo_token.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/timing.hpp"

namespace tilepack::cli {
namespace {

using floats = std::vector<float>;

floats normal_numbers(dim count) {
  std::mt19937 random(static_cast<unsigned>(count));  // NOLINT(*-msc51-cpp): the same every run
  floats numbers(static_cast<std::size_t>(count));
  std::ranges::generate(numbers, [&] { return std::normal_distribution<float>()(random); });
  return numbers;
}

// The root mean square of the difference, over that of `exact`.
double relative_error(const floats& result, const floats& exact) {
  double error_squares = 0;
  double squares = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error_squares += std::pow(result[i] - exact[i], 2);
    squares += std::pow(exact[i], 2);
  }
  return std::sqrt(error_squares / squares);
}

struct token_result {
  floats c;
  double seconds;
  std::size_t weight_bytes;
};

token_result multiply(gemm_desc desc, data_type stored, const aligned_buffer& weights,
                      const options& kernel_options) {
  desc.b = gemm::preferred_layout(desc.a_type, stored, kernel_options);
  const transform pack({desc.k, desc.n, {data_type::bf16, source_order::n_by_k}, desc.b},
                       kernel_options);
  const aligned_buffer packed(pack.required_bytes());
  pack.execute(weights.data(), packed.data());
  const gemm product(desc, kernel_options);
  const aligned_buffer scratch(product.scratch_bytes());
  const floats a = normal_numbers(desc.k);
  floats c(static_cast<std::size_t>(desc.n));
  std::vector<double> seconds(product.selected_isa() == isa::reference ? 1 : 15);
  for (double& each : seconds) {
    each = seconds_of([&] { product.execute(a.data(), packed.data(), c.data(), scratch.data()); });
  }
  std::ranges::sort(seconds);
  return {c, seconds[seconds.size() / 2], packed.size()};
}

}  // namespace

void time_token(dim k, dim n, const options& kernel_options) {
  // Each column starts one number later, which is quicker than drawing them all.
  const floats numbers = normal_numbers(k + n);
  const aligned_buffer weights(static_cast<std::size_t>(k * n * 2));
  const transform narrow({1, k, {data_type::f32}, {data_type::bf16, 1}}, kernel_options);
  for (dim column = 0; column < n; ++column)
    narrow.execute(numbers.data() + column, weights.data() + column * k * 2);

  gemm_desc desc{1, n, k, data_type::f32, {}, data_type::f32};
  const token_result whole = multiply(desc, data_type::bf16, weights, kernel_options);
  const auto print = [&](const char* label, const token_result& result) {
    std::cout << "  " << label << std::setw(8) << result.seconds * 1e3 << " ms" << std::setw(8)
              << static_cast<double>(result.weight_bytes) / 1e6 << " MB, error "
              << 100 * relative_error(result.c, whole.c) << "%\n";
  };
  std::cout << "\nOne token through such a layer, of normally distributed weights:\n"
            << std::fixed << std::setprecision(2);
  print("bf16              ", whole);
  print("4 bits            ", multiply(desc, data_type::s4, weights, kernel_options));
  desc.quantize_a = true;
  print("4 bits, quantize_a", multiply(desc, data_type::s4, weights, kernel_options));
}

}  // namespace tilepack::cli
