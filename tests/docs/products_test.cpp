// The manual's products on threads and on quantized weights. .dev/check_docs.py finds their lines
// here.
#include <gmock/gmock.h>

#include <cstddef>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace tilepack::test {
namespace {

TEST(ProductSnippet, SharesAPool) {
  constexpr dim extent = 256;
  const gemm product({extent, extent, extent, data_type::f32, {}, data_type::f32});
  const std::vector<float> a(extent * extent, 1);
  const std::vector<float> packed_b(extent * extent, 2);
  std::vector<float> c(extent * extent);
  std::vector<std::byte> scratch(product.scratch_bytes());

  const auto one_by_one = [](void* /*pool*/, dim tasks, thread_pool::task_function task,
                             void* context) {
    for (dim i = 0; i < tasks; ++i) task(context, i);  // under `#pragma omp parallel for`, say
  };
  gemm_args args{a.data(), packed_b.data(), c.data(), scratch.data()};
  args.threads = {one_by_one, /*pool=*/nullptr, /*workers=*/8};
  product.execute(args);

  EXPECT_THAT(c, testing::Each(2 * extent));
}

TEST(ProductSnippet, MultipliesByQuantizedWeights) {
  constexpr dim m = 3;
  constexpr dim n = 20;
  constexpr dim k = 70;
  const std::vector<float> weights(k * n, 0.5F);
  const std::vector<float> x(m * k, 127);
  std::vector<float> y(m * n);

  const packed_layout int4 = gemm::preferred_layout(data_type::f32, data_type::s4);  // has `scales`
  const transform pack({k, n, {data_type::f32, source_order::n_by_k}, int4});
  std::vector<std::byte> packed_weights(pack.required_bytes());
  pack.execute(weights.data(), packed_weights.data());

  gemm_desc layer{m, n, k, data_type::f32, int4, data_type::f32};
  layer.quantize_a = true;
  const gemm product(layer);
  std::vector<std::byte> scratch(product.scratch_bytes());
  product.execute(x.data(), packed_weights.data(), y.data(), scratch.data());

  EXPECT_THAT(y, testing::Each(127 * k / 2));
}

}  // namespace
}  // namespace tilepack::test
