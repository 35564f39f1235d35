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

  std::vector<std::uint16_t> key(head_size);
  for (dim tokens = 1; tokens <= capacity; ++tokens) {
    std::iota(key.begin(), key.end(), static_cast<std::uint16_t>(100 * tokens));
    transform_args args{key.data(), cache.data()};
    args.shape.n = tokens;
    args.window.n_begin = tokens - 1;  // only the new column,
    args.plain_is_window = true;       // which is all that `key` holds
    pack.execute(args, key.size() * 2, cache.size() * 2);
  }

  // Every token is still there.
  const transform_desc full = with_shape(desc, {.n = capacity});
  for (dim n = 0; n < capacity; ++n) {
    for (dim k = 0; k < head_size; ++k) {
      if (cache[static_cast<std::size_t>(element_offset(full, k, n))] != 100 * (n + 1) + k)
        return 1;
    }
  }
  return 0;
}
