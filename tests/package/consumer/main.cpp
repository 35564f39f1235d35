// A user's program, built against the installed package.
#include <array>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <tilepack/tilepack.hpp>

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
  const bool refuses = refuses_a_null_buffer(pack);
  std::cout << std::boolalpha << pack.desc() << "\npacks: " << packs << "\nrefuses: " << refuses
            << "\n";
  return packs && refuses ? 0 : 1;
}
