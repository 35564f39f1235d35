// One call to test: a fixed descriptor, which of its fields go with the call instead, a window.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>

#include <tilepack/tilepack.hpp>

namespace tilepack::test {

inline constexpr std::array both_orders{source_order::k_by_n, source_order::n_by_k};

enum deferred_field : unsigned {
  defer_k = 1,
  defer_n = 2,
  defer_src_ld = 4,
  defer_dst_ld = 8,
  defer_panel_stride = 16,
  defer_all = 31,
};

struct pack_case {
  transform_desc desc;
  unsigned deferred = 0;
  std::optional<matrix_window> window = std::nullopt;
  std::size_t misalignment_bytes = 0;  // of every buffer, in a run away from the guard pages
  bool plain_is_window = false;
  dim source_rows = automatic;
  std::uint32_t data_seed = 0;  // chooses the elements, scales, zero points and indices
  store_hint stores = store_hint::by_size;

  transform_desc desc_to_create() const;
  transform_args args(const void* src, void* dst) const;

  bool is_accepted() const;
  bool has_sums_array() const {
    return desc.column_sums && desc.dst.sums_at == sums_place::own_array &&
           desc.kind != transform_kind::unpack;
  }

  // Whether `execute(src, dst)` can make this call.
  bool needs_only_pointers() const;
};

std::ostream& operator<<(std::ostream& out, const pack_case& call);

// No conversion, a dense source and every field of the layout automatic.
inline transform_desc plain_desc(dim k, dim n, data_type type = data_type::bf16,
                                 source_order order = source_order::k_by_n) {
  return {k, n, {type, order}, {type}};
}

// The same, with column sums in an array of their own.
inline transform_desc summed_desc(dim k, dim n, data_type type = data_type::s8,
                                  source_order order = source_order::k_by_n) {
  transform_desc desc = plain_desc(k, n, type, order);
  desc.column_sums = true;
  return desc;
}

}  // namespace tilepack::test
