#include "bench/products.hpp"

#include <array>

namespace tilepack::bench {
namespace {

constexpr product_types listed_types[] = {
    f32_types,
    {"bf16", data_type::bf16, data_type::bf16, data_type::f32},
    {"u8s8", data_type::u8, data_type::s8, data_type::s32}};

// M, N and K.
constexpr std::array<dim, 3> listed_extents[] = {{64, 64, 64},       {128, 768, 768},
                                                 {1024, 1024, 1024}, {130, 2000, 2000},
                                                 {128, 4096, 4096},  {1, 4096, 4096}};

// Packed weights that stay in the cache for the multiplication, and ones that may not.
constexpr std::array<dim, 3> repacked_extents[] = {{128, 768, 768}, {128, 4096, 4096}};

}  // namespace

std::string product::call() const {
  if (form == weights::repacked) return "pack_then_multiply";
  return form == weights::packed ? "gemm" : "matmul";
}

std::string product::family() const { return call() + "/" + types.name; }

std::string product::name() const {
  return family() + "/" + std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k);
}

std::vector<product> listed_products() {
  std::vector<product> all;
  for (const weights form : {weights::packed, weights::plain})
    for (const product_types& types : listed_types)
      for (const auto& [m, n, k] : listed_extents) all.push_back({form, types, m, n, k});
  for (const product_types& types : listed_types)
    for (const auto& [m, n, k] : repacked_extents)
      all.push_back({weights::repacked, types, m, n, k});
  return all;
}

}  // namespace tilepack::bench
