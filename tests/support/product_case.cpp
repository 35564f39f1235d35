#include "tests/support/product_case.hpp"

#include <algorithm>
#include <utility>

#include "src/cpu/host.hpp"
#include "tests/support/float_fields.hpp"

namespace tilepack::test {
namespace {

granularity any_granularity(case_source& random) {
  return random.one_of({granularity::none, granularity::per_tensor, granularity::per_column});
}

void add_output_stage(case_source& random, gemm_desc& desc) {
  output_stage& stage = desc.output;
  const bool is_integer = desc.c_type == data_type::s32;
  stage.clamp = random.one_in(2);
  if (is_integer) {
    stage.a_zero_point = random.one_in(2);
    stage.row_zero_points = !stage.a_zero_point && random.one_in(2);
    stage.b_zero_points = any_granularity(random);
    stage.bias = random.one_of({bias_type::none, bias_type::s32});
  }
  if (is_integer && random.one_in(2)) {
    stage.fixed_point = any_granularity(random);
    desc.c_type = random.one_of({data_type::s32, data_type::s8, data_type::u8});
  } else {
    stage.scales = any_granularity(random);
    stage.row_scales = random.one_in(3);
    if (random.one_in(2))
      stage.bias = random.one_of({bias_type::f32, bias_type::bf16, bias_type::f16});
    if (random.one_in(2)) {
      using enum activation_function;
      stage.activation = random.one_of({relu, silu, gelu_erf, gelu_tanh});
    }
    desc.c_type = random.one_of(
        {data_type::f32, data_type::bf16, data_type::f16, data_type::s8, data_type::u8});
    if (random.one_in(3)) {
      stage.second = random.one_of({second_matrix::multiply, second_matrix::add});
      stage.second_type =
          random.one_of({second_elements::f32, second_elements::bf16, second_elements::f16});
      if (element_bits(desc.c_type) > 8 && random.one_in(2))
        stage.second_type = second_elements::as_c;
    }
  }
  if (element_bits(desc.c_type) == 8) desc.accumulate = false;
}

void choose_scaled_b(case_source& random, gemm_desc& desc) {
  using enum data_type;
  packed_layout& b = desc.b;
  b.type = random.one_of({s4, s4, u4, s8, u8, f4_e2m1, f8_e4m3, f8_e5m2});
  b.panel_width = random.one_of<dim>({automatic, 16, 32, 48, 64, 128});
  if (b.panel_width != automatic && random.one_in(5)) b.ld = b.panel_width + 16;
  const bool is_integer = !float_fields_of(b.type);
  b.scales = group_scales{random.one_of<dim>({32, 32, 64, 96, 128, 256, automatic}),
                          random.one_of({f16, bf16, f32, f8_e8m0}), is_integer && random.one_in(2)};
  desc.quantize_a = (is_integer || b.type == f4_e2m1) && random.one_in(2);
}

void choose_b(case_source& random, product_case& call) {
  gemm_desc& desc = call.desc;
  if (random.one_in(3)) {
    desc.b.panel_width = random.one_of<dim>({16, 32, 48, 64});
    return;
  }
  const source_order order = random.one_of({source_order::k_by_n, source_order::n_by_k});
  transform_desc plain = plain_desc(desc.k, desc.n, desc.b.type, order);
  if (random.one_in(2)) {
    call.plain_b = random.with_layout(plain).src;
    return;
  }
  if (element_bits(desc.b.type) == 8 && random.one_in(3)) {
    plain.column_sums = true;
    plain.sums_at = plain.dst.sums_at =
        random.one_of({sums_place::after_each_panel, sums_place::before_data});
  }
  for (int attempt = 0; attempt < 4; ++attempt) {
    const packed_layout layout = random.with_layout(plain).dst;
    if (layout.panel_width % 16 != 0 && layout.panel_width < desc.n) continue;
    desc.b = layout;
    return;
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const product_case& call) {
  const gemm_desc& desc = call.desc;
  const output_stage& stage = desc.output;
  return out << (call.plain_b ? "matmul" : "gemm") << " m=" << desc.m << " a=" << desc.a_type
             << " c=" << desc.c_type << " lda=" << desc.lda << " ldc=" << desc.ldc
             << " accumulate=" << desc.accumulate << "; B " << call.b_desc() << "; stage "
             << stage.a_zero_point << static_cast<int>(stage.b_zero_points)
             << static_cast<int>(stage.bias) << static_cast<int>(stage.fixed_point)
             << static_cast<int>(stage.scales) << stage.clamp << static_cast<int>(stage.activation)
             << stage.row_scales << stage.row_zero_points << static_cast<int>(stage.second)
             << static_cast<int>(stage.second_type) << "; quantize_a " << desc.quantize_a
             << "; workers " << call.workers << "; deferred " << call.deferred << "; rows "
             << call.range.m_begin << " to " << call.range.m_end << ", columns "
             << call.range.n_begin << " to " << call.range.n_end << "; batch " << call.batch_size
             << "; data seed " << call.data_seed;
}

multiplication create(const product_case& call, const options& opts) {
  if (call.plain_b) return matmul(as_matmul(call.desc, *call.plain_b), opts);
  return gemm(call.desc, opts);
}

multiplication create_with_shape(const product_case& call, const options& opts, gemm_shape& shape) {
  if (!call.deferred) return create(call, opts);
  product_case open = call;
  const auto defer = [](dim& field) { return std::exchange(field, at_run_time); };
  shape = {defer(open.desc.m),
           defer(open.desc.n),
           defer(open.desc.k),
           defer(open.desc.lda),
           defer(open.plain_b ? open.plain_b->ld : open.desc.b.ld),
           defer(open.desc.ldc),
           open.plain_b ? automatic : defer(open.desc.b.panel_stride)};
  return create(open, opts);
}

product_case any_product(case_source& random, dim largest_extent, bool may_have_scales) {
  const auto byte = [&] { return random.one_of({data_type::u8, data_type::s8}); };
  const auto any_float = [&] {
    return random.one_of({data_type::f32, data_type::bf16, data_type::bf16, data_type::f16});
  };
  const bool has_scales = may_have_scales && random.one_in(3);
  const data_type a = !has_scales && random.one_in(2) ? byte() : any_float();
  data_type b = element_bits(a) == 8 ? byte() : a;
  if (a == data_type::f32 && random.one_in(2)) b = any_float();
  const auto extent = [&](dim largest) {
    return random.between(0, random.one_in(4) ? std::min<dim>(largest, 8) : largest);
  };
  const dim m = random.one_in(6) ? 1 : extent(largest_extent / 2);
  const dim n = extent(largest_extent);
  const dim k = extent(2 * largest_extent) + (has_scales && random.one_in(3) ? 250 : 0);
  product_case call{plain_product(m, n, k, a, b)};
  gemm_desc& desc = call.desc;
  has_scales ? choose_scaled_b(random, desc) : choose_b(random, call);
  if (random.one_in(2)) desc.lda = k + random.between(0, 9);
  if (random.one_in(2)) desc.ldc = n + random.between(0, 9);
  desc.accumulate = random.one_in(3);
  if (random.one_in(2)) add_output_stage(random, desc);
  call.deferred = random.one_in(2);
  if (random.one_in(4)) {
    call.range.m_begin = random.between(0, m / 2);
    call.range.m_end = random.between(call.range.m_begin, m);
    call.range.n_begin = random.between(0, n / 2);
    call.range.n_end = random.between(call.range.n_begin, n);
  }
  if (random.one_in(5)) call.batch_size = random.between(0, 3);
  if (random.one_in(4)) call.workers = random.between(1, 5);
  call.data_seed = static_cast<std::uint64_t>(random.between(1, 255));
  return call;
}

isa expected_isa(const gemm_desc& desc, isa ceiling) {
  if (ceiling == isa::reference) return ceiling;
  const isa plain = ceiling >= isa::avx512 ? isa::avx512 : isa::avx2;
  if (element_bits(desc.a_type) == 8 || desc.quantize_a) {
    if (ceiling == isa::avx512 && cpu::host().features.has(cpu::feature::avx_vnni))
      return isa::avx2_vnni;
    return ceiling == isa::avx512_bf16 ? isa::avx512_vnni : ceiling;
  }
  if (desc.a_type != data_type::bf16) return plain;
  return ceiling >= (desc.b.scales ? isa::amx : isa::avx512_bf16) ? ceiling : plain;
}

}  // namespace tilepack::test
