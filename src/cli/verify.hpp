#pragma once

#include <algorithm>
#include <cstring>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/message.hpp"

namespace tilepack::cli {

/// Throws `failure` unless `packed` is what the reference makes of `source` in a zeroed buffer.
inline void verify_packing(const transform& kernel, const aligned_buffer& source,
                           const aligned_buffer& packed) {
  const aligned_buffer expected(packed.size());
  reference::pack(kernel.desc(), source.data(), expected.data());
  if (std::memcmp(packed.data(), expected.data(), packed.size()) == 0) return;

  const std::byte* wrong =
      std::mismatch(packed.data(), packed.data() + packed.size(), expected.data()).first;
  fail("the ", kernel.selected_isa(), " kernel differs from the reference at byte ",
       wrong - packed.data(), "; please report this, with: ", kernel.desc());
}

}  // namespace tilepack::cli
