// The sizes of a multiplication, and what it refuses.
#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "tests/support/product_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::StartsWith;

gemm_desc bytes_product() { return plain_product(3, 20, 5, data_type::u8, data_type::s8); }

std::string product_verdict(const std::function<void(gemm_desc&)>& edit,
                            status expected = status::invalid_argument) {
  gemm_desc desc = bytes_product();
  edit(desc);
  return refusal([&] { gemm{desc}; }, expected);
}

TEST(ProductSizes, EndWithEachBuffersLastElement) {
  gemm_desc desc = bytes_product();
  desc.lda = 8;
  desc.ldc = 30;
  desc.b.panel_width = 16;
  desc.c_type = data_type::bf16;
  desc.output = {.a_zero_point = true, .scales = granularity::per_tensor};
  const gemm_sizes sizes = gemm(desc).sizes();
  EXPECT_EQ(sizes.a_bytes, 21);
  EXPECT_EQ(sizes.b_bytes, 128 + 64 + 16);
  EXPECT_EQ(sizes.c_bytes, 160);
  EXPECT_EQ(sizes.column_sums_bytes, 80);
  EXPECT_EQ(sizes.scales_bytes, 4);
  EXPECT_EQ(sizes.bias_bytes, 0);
}

TEST(ProductValidation, NamesTheFieldsOfTheProduct) {
  EXPECT_THAT(product_verdict([](auto& d) { d.m = -4; }), StartsWith("m is -4"));
  EXPECT_THAT(product_verdict([](auto& d) { d.lda = 4; }), StartsWith("lda is 4, but a row has 5"));
  EXPECT_THAT(product_verdict([](auto& d) { d.ldc = 0; }),
              StartsWith("ldc is 0, but a row has 20"));
  EXPECT_THAT(product_verdict([](auto& d) { d.b.ld = 3; }),
              StartsWith("b.ld is 3, but a panel has 20"));
  EXPECT_THAT(product_verdict([](auto& d) { d.b.panel_width = 8; }, status::unsupported),
              StartsWith("b.panel_width is 8, but must be a multiple of 16 or cover n"));
  EXPECT_THAT(product_verdict([](auto& d) { d.m = dim{1} << 62; }, status::too_large),
              StartsWith("m is"));
  EXPECT_THAT(
      refusal([] {
        matmul(
            {3, 20, 5, data_type::f32, {data_type::f32, source_order::n_by_k, 4}, data_type::f32});
      }),
      StartsWith("b.ld is 4"));
}

TEST(ProductValidation, RefusesTypesAndStagesThatDoNotGoTogether) {
  EXPECT_THAT(product_verdict([](auto& d) { d.a_type = data_type::bf16; }, status::unsupported),
              StartsWith("a_type is bf16 and b.type is s8"));
  EXPECT_THAT(product_verdict([](auto& d) { d.c_type = data_type::s4; }, status::unsupported),
              StartsWith("c_type is s4"));
  EXPECT_THAT(product_verdict([](auto& d) { d.a_type = d.b.type = data_type::f32; }),
              StartsWith("c_type is s32, but a_type is f32"));
  EXPECT_THAT(product_verdict([](auto& d) { d.output.scales = granularity::per_tensor; }),
              StartsWith("c_type is s32, but scales"));
  EXPECT_THAT(product_verdict([](auto& d) {
                d.c_type = data_type::f32, d.output.fixed_point = granularity::per_tensor;
              }),
              StartsWith("output.fixed_point is set"));
  EXPECT_THAT(product_verdict([](auto& d) { d.c_type = data_type::u8, d.accumulate = true; },
                              status::unsupported),
              StartsWith("accumulate is set, but c_type is u8"));
}

TEST(ProductValidation, RefusesScalesAndSecondMatricesThatCannotWork) {
  const auto scaled = [](gemm_desc& d, data_type b) {
    d = plain_product(3, 20, 5, data_type::f32, b);
    d.b.scales = group_scales{};
  };
  constexpr status unsupported = status::unsupported;
  EXPECT_THAT(product_verdict([](auto& d) { d.b.scales = group_scales{}; }, unsupported),
              StartsWith("a_type is u8, but b.scales is set"));
  EXPECT_THAT(product_verdict([](auto& d) { d.quantize_a = true; }),
              StartsWith("quantize_a is set, but b.scales is not"));
  EXPECT_THAT(product_verdict([&](auto& d) { scaled(d, data_type::f8_e4m3), d.quantize_a = true; },
                              unsupported),
              StartsWith("quantize_a is set, but b.type is f8_e4m3"));
  EXPECT_THAT(product_verdict([&](auto& d) { scaled(d, data_type::s4), d.b.scales->k = 48; }),
              StartsWith("b.scales.k is 48"));
  EXPECT_THAT(
      product_verdict([](auto& d) { d.output.a_zero_point = d.output.row_zero_points = true; }),
      StartsWith("output.a_zero_point and output.row_zero_points are both set"));
  EXPECT_THAT(product_verdict(
                  [](auto& d) { d.c_type = data_type::u8, d.output.second = second_matrix::add; }),
              StartsWith("output.second_type is as_c, but c_type is u8"));
  EXPECT_THAT(product_verdict([](auto& d) { d.output.second_type = second_elements::f16; }),
              StartsWith("output.second_type is f16, but output.second is none"));
}

TEST(ProductCall, IsRefusedWithNothingWritten) {
  gemm_desc desc = bytes_product();
  desc.m = at_run_time;
  desc.output = {.fixed_point = granularity::per_tensor, .clamp = true};
  const gemm product(desc);
  const std::vector<std::uint8_t> input(256);
  std::vector<std::int32_t> c(60, 7);
  std::vector<char> scratch(product.scratch_bytes());
  const std::vector<std::int32_t> values{1, 32};
  gemm_args valid{input.data(), input.data(), c.data(), scratch.data(), {.m = 3}};
  valid.output = {.multipliers = values.data(), .shifts = values.data()};
  const auto with = [&](const auto& edit, status expected = status::invalid_argument) {
    gemm_args args = valid;
    gemm_sizes sizes = product.sizes(valid);
    edit(args, sizes);
    return refusal([&] { product.execute(args, sizes); }, expected);
  };
  constexpr status buffer = status::invalid_buffer;
  EXPECT_THAT(with([](auto& a, auto&) { a.shape = {}; }), StartsWith("shape.m is -1"));
  EXPECT_THAT(with([](auto& a, auto&) { a.range.n_end = 21; }), StartsWith("range.n_begin is 0"));
  EXPECT_THAT(with([](auto& a, auto&) { ++a.output.shifts; }), StartsWith("shifts[0] is 32"));
  EXPECT_THAT(with([](auto& a, auto&) { a.output.clamp_min = 1, a.output.clamp_max = 0; }),
              StartsWith("output.clamp_min is 1"));
  EXPECT_THAT(with([](auto&, auto& s) { --s.b_bytes; }, buffer), StartsWith("b_bytes is 159"));
  EXPECT_THAT(with([](auto& a, auto&) { a.a = a.c; }, buffer),
              StartsWith("c (240 bytes) overlaps a"));
  EXPECT_THAT(with([](auto& a, auto&) { a.batch_size = 2; }, buffer), StartsWith("batch is null"));
  EXPECT_THAT(with([](auto& a, auto&) { a.output.multipliers = nullptr; }, buffer),
              StartsWith("multipliers is null"));
  EXPECT_THAT(with([](auto& a, auto&) { a.output.second = a.a; }),
              StartsWith("args.output.second is set"));
  EXPECT_THAT(with([](auto& a, auto&) { a.threads.workers = 2; }),
              StartsWith("threads.workers is 2"));
  EXPECT_THAT(c, testing::Each(7));
  desc.output = {};
  EXPECT_DEATH(gemm(desc).execute(input.data(), input.data(), c.data(), scratch.data()),
               "tilepack: shape.m is -1");
}

}  // namespace
}  // namespace tilepack::test
