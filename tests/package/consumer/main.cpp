// A user's program, built against the installed package.
#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <tilepack/tilepack.hpp>
#include <vector>

static_assert(__cplusplus == 201703L, "the package must not raise its user's C++ standard");

namespace {

using block = std::array<std::uint16_t, 16>;

bool packs_a_block(const tilepack::transform& pack) {
  block src{};
  std::iota(src.begin(), src.end(), 1);
  block dst{};
  pack.execute(src.data(), sizeof src, dst.data(), sizeof dst);
  return dst == block{1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16};
}

bool multiplies() {
  constexpr auto f32 = tilepack::data_type::f32;
  const std::array<float, 2> a{1, 10};
  const std::array<float, 6> b{1, 2, 3, 4, 5, 6};
  std::array<float, 3> c{};

  const tilepack::packed_layout layout = tilepack::gemm::preferred_layout(f32, f32);
  const tilepack::transform pack({/*k=*/2, /*n=*/3, {f32}, layout});
  std::vector<std::byte> packed(pack.required_bytes());
  pack.execute(b.data(), packed.data());

  const tilepack::gemm product({/*m=*/1, /*n=*/3, /*k=*/2, f32, layout, f32});
  std::vector<std::byte> scratch(product.scratch_bytes());
  product.execute({a.data(), packed.data(), c.data(), scratch.data()});
  return c == std::array<float, 3>{41, 52, 63};
}

// The exception's type has to cross the library's boundary.
bool refuses_a_null_buffer(const tilepack::transform& pack) {
  try {
    pack.execute(nullptr, sizeof(block), nullptr, sizeof(block));
  } catch (const tilepack::error& e) {
    return e.status() == tilepack::status::invalid_buffer;
  }
  return false;
}

}  // namespace

int main() {
  const tilepack::transform pack({4, 4, {tilepack::data_type::bf16}, {tilepack::data_type::bf16}});
  const bool packs = packs_a_block(pack);
  const bool is_right = multiplies();
  const bool refuses = refuses_a_null_buffer(pack);
  std::cout << std::boolalpha << pack.desc() << "\npacks: " << packs << "\nmultiplies: " << is_right
            << "\nrefuses: " << refuses << "\n";
  return packs && is_right && refuses ? 0 : 1;
}
