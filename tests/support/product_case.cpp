#include "tests/support/product_case.hpp"

#include <algorithm>
#include <utility>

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
    stage.b_zero_points = any_granularity(random);
    stage.bias = random.one_of({bias_type::none, bias_type::s32});
  }
  if (is_integer && random.one_in(2)) {
    stage.fixed_point = any_granularity(random);
    desc.c_type = random.one_of({data_type::s32, data_type::s8, data_type::u8});
  } else {
    stage.scales = any_granularity(random);
    if (random.one_in(2)) stage.bias = bias_type::f32;
    desc.c_type = random.one_of({data_type::f32, data_type::bf16, data_type::s8, data_type::u8});
  }
  if (element_bits(desc.c_type) == 8) desc.accumulate = false;
}

void choose_b(case_source& random, product_case& call) {
  gemm_desc& desc = call.desc;
  const source_order order = random.one_of({source_order::k_by_n, source_order::n_by_k});
  transform_desc plain = plain_desc(desc.k, desc.n, desc.b.type, order);
  if (random.one_in(3)) {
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
             << static_cast<int>(stage.scales) << stage.clamp << "; deferred " << call.deferred
             << "; rows " << call.range.m_begin << " to " << call.range.m_end << ", columns "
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

product_case any_product(case_source& random, dim largest_extent) {
  const auto byte = [&] { return random.one_of({data_type::u8, data_type::s8}); };
  const data_type a = random.one_in(2) ? byte() : random.one_of({data_type::f32, data_type::bf16});
  const data_type b = element_bits(a) == 8 ? byte() : a;
  const auto extent = [&](dim largest) {
    return random.between(0, random.one_in(4) ? std::min<dim>(largest, 8) : largest);
  };
  const dim m = random.one_in(6) ? 1 : extent(largest_extent / 2);
  const dim n = extent(largest_extent);
  const dim k = extent(2 * largest_extent);
  product_case call{plain_product(m, n, k, a, b)};
  gemm_desc& desc = call.desc;
  choose_b(random, call);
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
  call.data_seed = static_cast<std::uint64_t>(random.between(1, 255));
  return call;
}

isa expected_isa(data_type a_type, isa ceiling) {
  if (ceiling == isa::reference) return ceiling;
  const isa plain = ceiling >= isa::avx512 ? isa::avx512 : isa::avx2;
  if (a_type == data_type::f32) return plain;
  if (a_type == data_type::bf16) return ceiling >= isa::avx512_bf16 ? ceiling : plain;
  return ceiling == isa::avx512_bf16 ? isa::avx512_vnni : ceiling;
}

}  // namespace tilepack::test
