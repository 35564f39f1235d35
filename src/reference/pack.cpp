#include "src/reference/pack.hpp"

#include <cstddef>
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

void pack(const transform_desc& desc, const void* src, void* dst) {
  const layout::geometry matrix = layout::fixed_geometry(desc);
  layout::check_pointers(layout::sizes_of(matrix, layout::whole(matrix)), src, dst);
  pack_window(matrix, layout::whole(matrix), src, dst);
}

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
