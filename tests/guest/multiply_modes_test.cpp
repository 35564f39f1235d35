// Multiplications neither follow nor change the caller's MXCSR, and nor do constructors.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "tests/support/float_modes.hpp"
#include "tests/support/only_named.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {
namespace {

using words = std::vector<std::uint32_t>;

// Levels that this CPU lacks run as lower ones.
constexpr std::array ceilings{isa::reference, isa::avx2, isa::avx512, isa::avx512_bf16, isa::best};

constexpr std::size_t buffer_words = 1024;

// Each word is an f32 or two bf16, with random digits and an exponent field of `exponent` or one
// more.
words floats_near(std::uint32_t exponent, unsigned seed) {
  std::mt19937 random(seed);
  words values(buffer_words);
  for (std::uint32_t& value : values) {
    value = (static_cast<std::uint32_t>(random()) & 0x80ff80ff) | exponent << 23 | exponent << 7;
  }
  return values;
}

// The exponents of A and B: sums that round, denormal inputs, denormal sums, overflow, and NaNs.
constexpr std::array<std::array<std::uint32_t, 2>, 5> exponents{
    {{126, 126}, {0, 200}, {60, 60}, {200, 200}, {254, 126}}};

std::vector<gemm_desc> products(dim m) {
  const auto product = [&](data_type input, data_type c, bool accumulate, output_stage stage) {
    return gemm_desc{m, 19, 20, input, {input}, c, automatic, automatic, accumulate, stage};
  };
  const output_stage scaled{
      .bias = bias_type::f32, .scales = granularity::per_column, .clamp = true};
  return {product(data_type::f32, data_type::f32, false, {}),
          product(data_type::bf16, data_type::f32, true, {}),
          product(data_type::f32, data_type::bf16, true, scaled),
          product(data_type::bf16, data_type::s8, false, scaled),
          product(data_type::s8, data_type::f32, false, scaled),
          product(data_type::s8, data_type::s32, false, {.clamp = true})};
}

void expect_the_same_in_every_mode(const gemm_desc& desc,
                                   const std::function<void(const gemm_args&)>& multiply) {
  const words scales = floats_near(126, 3);
  const words bias = floats_near(0, 4);
  for (const auto& pair : exponents) {
    const words a = floats_near(pair[0], 1);
    const words b = floats_near(pair[1], 2);
    words usual;
    for (const unsigned mode : mxcsr::modes) {
      words c = bias;
      gemm_args args{a.data(), b.data(), c.data()};
      // Neither bound is a float or an integer.
      args.output = {.bias = bias.data(),
                     .scales = reinterpret_cast<const float*>(scales.data()),
                     .clamp_min = -10.1,
                     .clamp_max = 30000.1};
      args.output = only_named(desc, args.output);
      call_in_mode(mode, [&] { multiply(args); });
      if (mode == mxcsr::usual) usual = c;
      ASSERT_TRUE(c == usual) << "exponent " << pair[0] << ", MXCSR " << std::hex << mode;
    }
  }
}

void expect_the_same_in_every_mode(const gemm_desc& desc, const multiplication& product) {
  SCOPED_TRACE(product.selected_isa());
  std::vector<char> scratch(product.scratch_bytes());
  for (const bool checked : {false, true}) {
    expect_the_same_in_every_mode(desc, [&](gemm_args args) {
      args.scratch = scratch.data();
      checked ? product.execute(args, product.sizes()) : product.execute(args);
    });
  }
}

std::string name_of(const gemm_desc& desc) {
  return to_string(desc.a_type) + " to " + to_string(desc.c_type);
}

TEST(MultiplyModes, NeitherChangeAGemmNorAreChangedByIt) {
  for (const gemm_desc& desc : products(3)) {
    SCOPED_TRACE(name_of(desc));
    for (const isa ceiling : ceilings) expect_the_same_in_every_mode(desc, gemm(desc, {ceiling}));
  }
}

TEST(MultiplyModes, NeitherChangeAMatmulNorAreChangedByIt) {
  for (const dim m : {1, 3}) {  // One row has kernels of its own.
    for (const gemm_desc& desc : products(m)) {
      SCOPED_TRACE(name_of(desc));
      for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
        expect_the_same_in_every_mode(desc, matmul(as_matmul(desc, {desc.b.type, order})));
      }
    }
  }
}

TEST(MultiplyModes, NeitherChangeTheReferenceNorAreChangedByIt) {
  for (const gemm_desc& desc : products(2)) {
    SCOPED_TRACE(name_of(desc));
    expect_the_same_in_every_mode(desc,
                                  [&](const gemm_args& args) { reference::multiply(desc, args); });
    expect_the_same_in_every_mode(desc, [&](const gemm_args& args) {
      reference::multiply(as_matmul(desc, {desc.b.type, source_order::k_by_n}), args);
    });
  }
}

TEST(MultiplyModes, SurviveARefusedCall) {
  const gemm_desc desc = products(1).back();
  const gemm product(desc);
  const words inputs(buffer_words);
  words c(buffer_words);
  std::vector<char> scratch(product.scratch_bytes());
  gemm_args args{inputs.data(), inputs.data(), c.data(), scratch.data()};
  args.output.clamp_min = std::numeric_limits<double>::signaling_NaN();
  for (const unsigned mode : mxcsr::modes) {
    call_in_mode(mode, [&] {
      EXPECT_THROW(product.execute(args, product.sizes()), error);
      EXPECT_THROW(reference::multiply(desc, args), error);
    });
  }
}

TEST(ConstructorModes, AreKeptWhileKernelsAreGeneratedAndVerified) {
  const options verified{.verify = true};
  for (const unsigned mode : {mxcsr::usual, mxcsr::modes.back()}) {
    cache::clear();
    for (const gemm_desc& desc : products(3)) {
      SCOPED_TRACE(name_of(desc));
      call_in_mode(mode, [&] { const gemm made(desc, verified); });
      call_in_mode(mode, [&] {
        const matmul made(as_matmul(desc, {desc.b.type, source_order::k_by_n}), verified);
      });
    }
    for (const char* text : {"k=9 n=20 src.type=bf16", "k=9 n=20 src.type=f8_e4m3 dst.type=bf16",
                             "k=9 n=20 src.type=f32 dst.type=f4_e2m1 scales.type=f32",
                             "k=9 n=20 src.type=f4_e2m1 dst.type=bf16 scales.type=f8_e8m0"}) {
      SCOPED_TRACE(text);
      call_in_mode(mode, [&] { transform(parse_transform_desc(text), verified).inspect(); });
    }
  }
}

}  // namespace
}  // namespace tilepack::test
