// What a product's kernels execute, which the simulator can count for any CPU.
#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <vector>

#include "tests/simulator/observe.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/other_caches.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {
namespace {

class ProductWork : public testing::Test {
 protected:
  simulator::observation observe(const product_case& call, isa level) const {
    const multiplication product = create(call, {level});
    std::vector<char> scratch(product.scratch_bytes());
    const std::vector<gemm_term> terms(16, {a_.all().data(), b.all().data()});
    gemm_args args{terms[0].a, terms[0].b, c_.all().data(), scratch.data()};
    if (call.batch_size != automatic) args.batch = terms.data();
    args.batch_size = call.batch_size;
    simulator::observation seen = simulator::observe(level, [&] { product.execute(args); });
    EXPECT_EQ(seen.fault, "");
    return seen;
  }

  static product_case preferring(dim m, dim n, dim k, data_type a, data_type b_type, isa level) {
    product_case call{plain_product(m, n, k, a, b_type)};
    call.desc.b = gemm::preferred_layout(a, b_type, {level});
    return call;
  }

  guarded_arena b{4 << 20};

 private:
  other_caches caches_{32 << 10, 512 << 10, 32 << 20};
  guarded_arena a_{1 << 20};
  guarded_arena c_{1 << 20};
};

TEST_F(ProductWork, ASmallBatchIsOneKernelThatStoresCOnce) {
  for (const isa level : {isa::avx2, isa::avx512_bf16}) {
    for (const data_type type : {data_type::f32, data_type::bf16}) {
      product_case call = preferring(4, 64, 16, type, type, level);
      call.batch_size = 16;
      call.desc.output.activation = activation_function::relu;
      const simulator::observation seen = observe(call, level);
      EXPECT_EQ(seen.kernel_calls, 1);
      std::size_t written = 0;
      for (const simulator::access& each : seen.writes) written += each.bytes;
      EXPECT_EQ(written, sizeof(float) * 4 * 64);
    }
  }
}

TEST_F(ProductWork, ANarrowAvx512TileHasMoreRows) {
  const simulator::observation seen =
      observe(preferring(24, 32, 256, data_type::f32, data_type::f32, isa::avx512), isa::avx512);
  // Twelve rows load 14 vectors for 24 products, where six would load 16.
  EXPECT_LT(24 * seen.mix.loads, 15 * seen.mix.multiplies);
}

TEST_F(ProductWork, PrefetchingCoversWhatIsReadOfALargeB) {
  for (const isa level : {isa::avx2, isa::avx512_bf16, isa::amx}) {
    for (const dim m : {1, level == isa::amx ? 64 : 12}) {
      const product_case call = preferring(m, 1024, 256, data_type::bf16, data_type::bf16, level);
      const auto first = reinterpret_cast<std::uintptr_t>(b.all().data());
      const std::size_t bytes = transform::required_bytes(call.b_desc());
      std::set<std::uintptr_t> lines;
      for (const simulator::access& each : observe(call, level).prefetches) {
        if (each.address - first < bytes) lines.insert(each.address / 64);
      }
      // Nothing comes before the first block.
      EXPECT_GT(lines.size() * 64, bytes * 9 / 10) << level << ", m=" << m;
    }
  }
}

TEST_F(ProductWork, QuantizedWeightsTakeTheDotProductsOfEachLevel) {
  for (const bool quantize_a : {false, true}) {
    product_case call = preferring(32, 32, 256, data_type::bf16, data_type::s4, isa::amx);
    call.desc.quantize_a = quantize_a;
    EXPECT_EQ(observe(call, isa::amx).tile_dot_products, 4 * 256 / 32);
    if (!quantize_a) continue;
    // The rest of the multiplications scale the segments, and quantize A.
    const std::int64_t dots = 32 * 32 * 256 / 64;
    EXPECT_LT(observe(call, isa::avx512_vnni).mix.multiplies, dots * 5 / 4);
  }
}

}  // namespace
}  // namespace tilepack::test
