// gemm and matmul against oneDNN's matmul. Every sum is exact, so they must agree in every bit.
#include "tests/onednn/matmul.hpp"

#include <algorithm>
#include <array>

#include "tests/support/each_multiply_isa.hpp"

namespace tilepack::test {
namespace {

// M, N and K: one row, whole tiles, and tails on each side.
constexpr std::array<dim, 3> product_extents[] = {{1, 1, 1},    {1, 77, 131}, {3, 5, 7},
                                                  {32, 32, 64}, {17, 65, 33}, {35, 47, 130}};

std::vector<float> whole_numbers(case_source& random, dim count, dim least, dim most) {
  std::vector<float> numbers(static_cast<std::size_t>(count));
  for (float& number : numbers) number = static_cast<float>(random.between(least, most));
  return numbers;
}

// Without VNNI oneDNN adds pairs of products in 16 bits, which 2 x 255 x 64 still fits.
void add_matrices(matmul_problem& problem, case_source& random) {
  const dim least_a = problem.a_type == data_type::u8 ? 0 : -255;
  problem.a = whole_numbers(random, problem.m * problem.k, least_a, 255);
  problem.b = whole_numbers(random, problem.k * problem.n, -64, 63);
}

// Powers of two, so that it does not matter whether scaling and adding round once or twice.
void add_scales_and_bias(matmul_problem& problem, granularity scales, case_source& random) {
  problem.c_type = data_type::f32;
  problem.scales.resize(
      static_cast<std::size_t>(scales == granularity::per_column ? problem.n : 1));
  for (float& scale : problem.scales) scale = random.one_of({0.25F, 0.5F, 2.0F, 4.0F});
  problem.bias = whole_numbers(random, problem.n, -1000, 1000);
}

class against_onednn : public each_multiply_isa {
 protected:
  static void compare(data_type a, data_type b) {
    case_source random(1);
    for (const auto& [m, n, k] : product_extents) {
      for (const granularity scales :
           {granularity::none, granularity::per_tensor, granularity::per_column}) {
        const source_order order = random.one_of({source_order::k_by_n, source_order::n_by_k});
        matmul_problem problem{m, n, k, a, b, plain_product(m, n, k, a, b).c_type, order};
        add_matrices(problem, random);
        output_stage stage{.scales = scales};
        if (scales != granularity::none) {
          stage.bias = bias_type::f32;
          add_scales_and_bias(problem, scales, random);
        }
        compare(problem, stage);
      }
    }
  }

 private:
  static void compare(const matmul_problem& p, const output_stage& stage) {
    const options ceiling{GetParam()};
    const transform_desc packing{
        p.k, p.n, {p.b_type, p.b_order}, gemm::preferred_layout(p.a_type, p.b_type, ceiling)};
    SCOPED_TRACE(testing::Message()
                 << "m=" << p.m << ", " << p.scales.size() << " scales, B " << packing);
    const byte_vector plain = encode(p.b, p.b_type);
    byte_vector packed(transform::required_bytes(packing), poison);
    reference::pack(packing, plain.data(), packed.data());

    const std::vector<double> expected = onednn_matmul(p);
    const gemm on_packed(
        {p.m, p.n, p.k, p.a_type, packing.dst, p.c_type, automatic, automatic, false, stage},
        ceiling);
    const matmul on_plain(
        {p.m, p.n, p.k, p.a_type, packing.src, p.c_type, automatic, automatic, false, stage},
        ceiling);
    EXPECT_EQ(result_of(on_packed, p, packed), expected);
    EXPECT_EQ(result_of(on_plain, p, plain), expected);
  }

  static std::vector<double> result_of(const multiplication& product, const matmul_problem& p,
                                       const byte_vector& b) {
    EXPECT_EQ(product.selected_isa(),
              expected_isa({.a_type = p.a_type, .b = {p.a_type}}, GetParam()));
    const byte_vector a = encode(p.a, p.a_type);
    byte_vector c(product.sizes().c_bytes, poison);
    byte_vector scratch(product.scratch_bytes());
    gemm_args args{a.data(), b.data(), c.data(), scratch.data()};
    args.output.bias = p.bias.data();
    args.output.scales = p.scales.data();
    run([&] { product.execute(args); });
    return decode(c, p.c_type);
  }
};

TILEPACK_SUITE_OVER(Matmul, against_onednn, multiplying_isas());

TEST_P(Matmul, AgreesInF32) { compare(data_type::f32, data_type::f32); }

TEST_P(Matmul, AgreesInBf16) { compare(data_type::bf16, data_type::bf16); }

TEST_P(Matmul, AgreesInU8ByS8) { compare(data_type::u8, data_type::s8); }

}  // namespace
}  // namespace tilepack::test
