#include <cstdint>
#include <tilepack/dnnl_compat.hpp>
#include <vector>

using transform = tilepack::dnnl_compat::transform;  // was dnnl::ukernel::transform

int main() try {
  const auto s8 = dnnl::memory::data_type::s8;
  const std::vector<std::int8_t> b{1, 2, 3, 4, 5, 6};  // K is 3, N is 2

  transform pack(3, 2, dnnl::ukernel::pack_type::no_trans, /*in_ld=*/2, /*out_ld=*/16, s8, s8);
  pack.generate();
  std::vector<std::int8_t> packed(pack.required_bytes());
  pack.execute(b.data(), packed.data());

  return packed == std::vector<std::int8_t>{1, 3, 5, 0, 2, 4, 6, 0} ? 0 : 1;
} catch (const dnnl::error&) {
  return 1;
}
