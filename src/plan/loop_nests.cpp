#include "src/plan/loop_nests.hpp"

#include <algorithm>

namespace tilepack::plan {
namespace {

constexpr dim lane_bytes = 16;

bool has_masks(const kernel_family& family) { return family.target >= isa::avx512; }

remainder tile_remainder(const kernel_family& family) {
  return has_masks(family) ? remainder::peeled : remainder::halved;
}

dim groups_in_vector(const kernel_family& family) { return has_masks(family) ? 16 : 8; }

}  // namespace

std::vector<level> nest_in_cache(const kernel_family& family, const block& /*extent*/) {
  const level panels{axis::panels, 1};
  if (family.order == source_order::k_by_n) {
    const dim columns = has_masks(family) ? 16 : 32 / family.element_bytes;
    return {panels,
            {axis::rows, family.k_group(), remainder::halved, 2},
            {axis::columns, columns, tile_remainder(family), 4}};
  }
  return {panels,
          {axis::rows, lane_bytes / family.element_bytes, tile_remainder(family), 1},
          {axis::columns, groups_in_vector(family), tile_remainder(family), 2}};
}

std::vector<level> nest_of_zeros(const kernel_family& family) {
  return {{axis::panels, 1},
          {axis::rows, family.k_group(), remainder::none},
          {axis::columns, groups_in_vector(family), tile_remainder(family), 4}};
}

}  // namespace tilepack::plan
