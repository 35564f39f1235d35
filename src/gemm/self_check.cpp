#include "src/gemm/self_check.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <tilepack/text.hpp>

#include "src/core/refuse.hpp"
#include "src/gemm/driver.hpp"
#include "src/gemm/reference.hpp"

namespace tilepack::multiplying {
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
  valid_product& valid = probe.valid;
  const source_layout b{valid.b_type(), valid.b.desc.src.order};
  valid.m = at_run_time;
  valid.lda = valid.ldc = automatic;
  valid.b = packing::validate(transform_desc{probe_k, at_run_time, b, {b.type}});
  probe.plan = plan_gemm(valid, probe.target, cpu::host());
  return probe;
}

// A stage that rounds or saturates could hide a wrong sum.
prepared_product without_stage(prepared_product probe) {
  valid_product& valid = probe.valid;
  valid.output = {};
  valid.c_type = valid.is_integer() ? data_type::s32 : data_type::f32;
  valid.c_element_bytes = sizeof(float);
  probe.output_stage = nullptr;
  if (probe.b_packer) {
    transform_desc without_sums = probe.b_packer->desc();
    without_sums.column_sums = false;
    probe.b_packer = transform(without_sums, {probe.target});
  }
  return probe;
}

void compare_with_reference(const prepared_product& probe) {
  const valid_product& valid = probe.valid;
  const microkernel_family& family = probe.plan.family;
  std::minstd_rand random;
  const auto a = made_up(valid.a_type, random);
  const auto b = made_up(valid.b_type(), random);
  const auto old_c = made_up(valid.c_type, random);
  // Small enough to leave the results of 8-bit inputs unsaturated.
  std::vector<float> fractions(probe_words);
  std::vector<std::int32_t> small(probe_words);
  std::vector<std::int32_t> large(probe_words);
  for (std::size_t i = 0; i < probe_words; ++i) {
    small[i] = static_cast<std::int32_t>(12 + random() % 4);
    large[i] = static_cast<std::int32_t>(random());
    fractions[i] = static_cast<float>(small[i]) * (valid.is_integer() ? 0x1p-17F : 0x1p-6F);
  }
  std::vector<std::byte> scratch(static_cast<std::size_t>(probe.plan.scratch.total_bytes));

  gemm_args args{a.data(), b.data(), nullptr, scratch.data()};
  args.output = {.a_zero_point = 3,
                 .column_sums = small.data(),
                 .b_zero_points = small.data(),
                 .bias = valid.output.bias == bias_type::f32
                             ? static_cast<const void*>(fractions.data())
                             : small.data(),
                 .multipliers = large.data(),
                 .shifts = small.data(),
                 .scales = fractions.data(),
                 .c_zero_point = 5,
                 .clamp_min = valid.output.clamp ? -100 : output_operands{}.clamp_min,
                 .clamp_max = valid.output.clamp ? 100 : output_operands{}.clamp_max};
  // A single row may take other kernels, so its tile comes again after a whole one.
  for (dim m = 1; m <= family.tile_rows + 1; m += family.rows_per_kernel()) {
    // Without masks, the short strip runs apart from the whole ones.
    const dim most_strips = family.strips_beside(m) + (family.has_masks() ? 0 : 1);
    for (dim strips = 1; strips <= most_strips; ++strips) {
      args.shape = {.m = m, .n = strips * strip_columns - 3};
      const product shape = measure(valid, args);
      std::vector<std::uint32_t> actual = old_c;
      std::vector<std::uint32_t> expected = old_c;
      args.c = actual.data();
      run_product(probe, shape, bounds_of(valid, args.output), args);
      args.c = expected.data();
      reference::multiply_range(valid, shape, args);
      if (actual == expected) continue;
      refuse(status::wrong_kernel, "the ", to_string(probe.target).c_str(), " kernels for ",
             to_string(valid.a_type).c_str(), " times ", to_string(valid.b_type()).c_str(),
             " differ from the reference at m=", m, " n=", args.shape.n, " k=", probe_k,
             "; lower options.max_isa, and please report this");
    }
  }
}

}  // namespace

void check_product_kernels(const prepared_product& prepared) {
  compare_with_reference(with_open_shape(without_stage(prepared)));
  if (prepared.output_stage) compare_with_reference(with_open_shape(prepared));
}

}  // namespace tilepack::multiplying
