#include "src/reference/pack.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tilepack/reference.hpp>

#include "src/layout/buffers.hpp"
#include "src/layout/validate.hpp"

namespace tilepack {
inline namespace v1 {
namespace reference {

void pack_window(const layout::geometry& matrix, const layout::region& window, const void* src,
                 void* dst) noexcept {
  if (window.empty()) return;
  const layout::region written = layout::with_padding(matrix, window);
  const dim size = matrix.element_bytes;
  for (dim k = written.k_begin; k < written.k_end; ++k) {
    for (dim n = written.n_begin; n < written.n_end; ++n) {
      std::byte* to = static_cast<std::byte*>(dst) + matrix.packed_offset(k, n) * size;
      if (k < matrix.k && n < matrix.n) {
        const auto* from = static_cast<const std::byte*>(src) + matrix.source_offset(k, n) * size;
        std::memcpy(to, from, static_cast<std::size_t>(size));
      } else {
        std::memset(to, 0, static_cast<std::size_t>(size));
      }
    }
  }
}

void start_column_sums(const layout::region& window, void* sums) noexcept {
  if (!layout::sets_sums(window)) return;
  std::memset(static_cast<std::byte*>(sums) + window.n_begin * layout::sum_bytes, 0,
              static_cast<std::size_t>((window.n_end - window.n_begin) * layout::sum_bytes));
}

void add_column_sums(const layout::geometry& matrix, const layout::region& window, data_type type,
                     const void* src, void* sums) noexcept {
  if (window.empty()) return;
  for (dim n = window.n_begin; n < window.n_end; ++n) {
    std::byte* place = static_cast<std::byte*>(sums) + n * layout::sum_bytes;
    std::uint32_t sum = 0;  // unsigned, so that it wraps
    std::memcpy(&sum, place, sizeof sum);
    for (dim k = window.k_begin; k < window.k_end; ++k) {
      const std::uint8_t bits = static_cast<const std::uint8_t*>(src)[matrix.source_offset(k, n)];
      sum +=
          type == data_type::s8 ? static_cast<std::uint32_t>(static_cast<std::int8_t>(bits)) : bits;
    }
    std::memcpy(place, &sum, sizeof sum);
  }
}

void pack(const transform_desc& desc, const void* src, void* dst) {
  layout::check_no_column_sums(desc);
  pack(desc, src, dst, nullptr);
}

void pack(const transform_desc& desc, const void* src, void* dst, std::int32_t* column_sums) {
  const layout::geometry matrix = layout::fixed_geometry(desc);
  const layout::region all = layout::whole(matrix);
  layout::check_pointers(layout::sizes_of(matrix, all), src, dst);
  layout::check_sums_pointer(layout::column_sums_bytes(desc, all), column_sums);
  pack_window(matrix, all, src, dst);
  if (!desc.column_sums) return;
  start_column_sums(all, column_sums);
  add_column_sums(matrix, all, desc.dst.type, src, column_sums);
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
