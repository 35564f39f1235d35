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
  const other_caches caches = server_caches();
  const bool is_integer = b_type == data_type::s8;
  const data_type a_type = is_integer ? data_type::u8 : b_type;
  const gemm product(
      {counted_m, counted_n, counted_k, a_type, gemm::preferred_layout(a_type, b_type, {level}),
       is_integer ? data_type::s32 : data_type::f32},
      {level});
  constexpr std::size_t widest_element_bytes = 4;
  const guarded_arena a(widest_element_bytes * counted_m * counted_k);
  const guarded_arena b(widest_element_bytes * counted_k * counted_n);
  const guarded_arena c(widest_element_bytes * counted_m * counted_n);
  const guarded_arena scratch(product.scratch_bytes());
  return observe_to_the_end(level, [&] {
    product.execute({a.all().data(), b.all().data(), c.all().data(), scratch.all().data()});
  });
}

}  // namespace tilepack::test
