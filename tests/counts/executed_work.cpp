#include "tests/counts/executed_work.hpp"

#include <cstddef>
#include <stdexcept>

#include "tests/support/guarded_arena.hpp"
#include "tests/support/other_caches.hpp"

namespace tilepack::test {
namespace {

other_caches server_caches() { return {48 << 10, 2 << 20, 32 << 20}; }

simulator::observation observe_to_the_end(isa level, const std::function<void()>& call) {
  simulator::observation seen = simulator::observe(level, call);
  if (!seen.fault.empty()) throw std::runtime_error(seen.fault);
  return seen;
}

// In the preferred layout of B's type.
simulator::observation work_of(gemm_desc desc, isa level) {
  const other_caches caches = server_caches();
  desc.b = gemm::preferred_layout(desc.a_type, desc.b.type, {level});
  const gemm product(desc, {level});
  const gemm_sizes sizes = product.sizes();
  const guarded_arena a(sizes.a_bytes);
  const guarded_arena b(sizes.b_bytes);
  const guarded_arena c(sizes.c_bytes);
  const guarded_arena scratch(sizes.scratch_bytes);
  return observe_to_the_end(level, [&] {
    product.execute({a.all().data(), b.all().data(), c.all().data(), scratch.all().data()});
  });
}

}  // namespace

simulator::observation work_of_packing(const counted_block& block, isa level) {
  const other_caches caches = server_caches();
  transform_desc desc{block.k, block.n, {block.type, block.order}, {block.type}};
  desc.dst.panel_width = block.panel_width;
  const transform packer(desc, {level});
  const guarded_arena src(packer.source_bytes());
  const guarded_arena dst(packer.required_bytes());
  return observe_to_the_end(level, [&] { packer.execute(src.all().data(), dst.all().data()); });
}

simulator::observation work_of_multiplying(data_type b_type, isa level) {
  const bool is_integer = b_type == data_type::s8;
  return work_of({counted_m,
                  counted_n,
                  counted_k,
                  is_integer ? data_type::u8 : b_type,
                  {b_type},
                  is_integer ? data_type::s32 : data_type::f32},
                 level);
}

simulator::observation work_of_quantized(dim m, data_type b_type, bool quantize_a, isa level) {
  gemm_desc desc{m, counted_quantized_n, counted_k, data_type::bf16, {b_type}, data_type::f32};
  desc.quantize_a = quantize_a;
  return work_of(desc, level);
}

}  // namespace tilepack::test
