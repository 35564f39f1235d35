// An attention key cache that grows by a token a step, with one kernel for every length.
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <tilepack/tilepack.hpp>
#include <vector>

int main() {
  using namespace tilepack;
  constexpr dim head_size = 64;
  constexpr dim capacity = 100;

  // A token's key is one column. The strides come from the capacity, so they never change.
  transform_desc desc{
      head_size, capacity, {data_type::bf16, source_order::n_by_k}, {data_type::bf16}};
  desc.dst.panel_width = 16;
  desc.dst = resolve(desc);
  std::vector<std::uint16_t> cache(transform::required_bytes(desc) / 2);
  desc.n = at_run_time;
  const transform pack(desc);

  std::vector<std::uint16_t> keys(head_size * capacity);
  std::iota(keys.begin(), keys.end(), 0);
  for (dim tokens = 1; tokens <= capacity; ++tokens) {
    transform_args args{keys.data(), cache.data()};
    args.shape.n = tokens;
    args.window.n_begin = tokens - 1;  // only the new column
    pack.execute(args, keys.size() * 2, cache.size() * 2);
  }

  const dim offset = element_offset(with_shape(desc, {.n = capacity}), 3, 99);
  return cache[static_cast<std::size_t>(offset)] == keys[99 * head_size + 3] ? 0 : 1;
}
