#include <cstdint>
#include <tilepack/tilepack.hpp>
#include <vector>

int main() {
  const auto bf16 = tilepack::data_type::bf16;
  const tilepack::transform pack({/*k=*/4, /*n=*/4, {bf16}, {bf16}});  // generates the kernel
  const std::vector<std::uint16_t> src{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  std::vector<std::uint16_t> dst(pack.required_bytes() / 2);  // 32 bytes, and not one more
  pack.execute(src.data(), dst.data());                       // 1 5 2 6 3 7 4 8 9 13 10 14 ...
  return dst[1] == 5 ? 0 : 1;
}
