#include "src/runtime/gemm_self_check.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
#include <tilepack/text.hpp>
#include <vector>

#include "src/layout/refuse.hpp"
#include "src/reference/multiply.hpp"
#include "src/runtime/gemm_driver.hpp"

namespace tilepack::runtime {
namespace {

// Whole steps and a tail for every type, and even for bytes a partial group.
constexpr dim probe_k = 67;
constexpr std::size_t probe_words = 8192;  // more than any buffer of a probe

// Floats are small whole numbers, so that the order of the sum cannot show.
std::vector<std::uint32_t> made_up(data_type type, std::minstd_rand& random) {
  const auto small_float = [&] {
    return std::bit_cast<std::uint32_t>(static_cast<float>(random() % 15) - 7);
  };
  std::vector<std::uint32_t> words(probe_words);
  for (std::uint32_t& word : words) {
    word = type == data_type::f32 || type == data_type::bf16
               ? small_float()
               : static_cast<std::uint32_t>(random() * 3);
    if (type == data_type::bf16) word |= small_float() >> 16;
  }
  return words;
}

// The same types and stage, with any dense shape. A plain B keeps its order.
prepared_product with_open_shape(prepared_product probe) {
  layout::valid_product& valid = probe.valid;
  const source_layout b{valid.b_type(), valid.b.desc.src.order};
  valid.m = at_run_time;
  valid.lda = valid.ldc = automatic;
  valid.b = layout::validate(transform_desc{probe_k, at_run_time, b, {b.type}});
  probe.plan = plan::plan_gemm(valid, probe.target, cpu::host());
  return probe;
}

}  // namespace

void check_product_kernels(const prepared_product& prepared) {
  const prepared_product probe = with_open_shape(prepared);
  const layout::valid_product& valid = probe.valid;
  const plan::microkernel_family& family = probe.plan.family;
  std::minstd_rand random;
  const auto a = made_up(valid.a_type, random);
  const auto b = made_up(valid.b_type(), random);
  const auto old_c = made_up(valid.c_type, random);
  const auto floats = made_up(data_type::f32, random);
  const auto integers = made_up(data_type::s32, random);
  const auto* values = reinterpret_cast<const std::int32_t*>(integers.data());
  std::vector<std::byte> scratch(static_cast<std::size_t>(probe.plan.scratch.total_bytes));

  gemm_args args{a.data(), b.data(), nullptr, scratch.data()};
  args.output = {.a_zero_point = 3,
                 .column_sums = values,
                 .b_zero_points = values,
                 .bias = valid.output.bias == bias_type::f32 ? floats.data() : integers.data(),
                 .multipliers = values,
                 .shifts = values,
                 .scales = reinterpret_cast<const float*>(floats.data()),
                 .c_zero_point = 5,
                 .clamp_min = -100,
                 .clamp_max = 100};
  for (dim m = 1; m <= family.tile_rows; m += family.rows_per_kernel()) {
    for (dim strips = 1; strips <= family.tile_strips; ++strips) {
      args.shape = {.m = m, .n = strips * plan::strip_columns - 3};
      const layout::product shape = layout::measure(valid, args);
      std::vector<std::uint32_t> actual = old_c;
      std::vector<std::uint32_t> expected = old_c;
      args.c = actual.data();
      run_product(probe, shape, layout::bounds_of(valid, args.output), args);
      args.c = expected.data();
      reference::multiply_range(valid, shape, args);
      if (actual == expected) continue;
      layout::refuse(status::wrong_kernel, "the ", to_string(probe.target).c_str(), " kernels for ",
                     to_string(valid.a_type).c_str(), " times ", to_string(valid.b_type()).c_str(),
                     " differ from the reference at m=", m, " n=", args.shape.n, " k=", probe_k,
                     "; lower options.max_isa, and please report this");
    }
  }
}

}  // namespace tilepack::runtime
