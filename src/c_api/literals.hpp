// A C literal makes the members that it leaves out zero, where C++ keeps their defaults. These
// refuse the zeros that would turn a call into one that writes nothing, or only zeros.
#pragma once

#include <bit>
#include <cstdint>
#include <tilepack/gemm_descriptor.hpp>

#include "src/core/refuse.hpp"

namespace tilepack::c_api {

inline void check_end_given(dim end, dim described_extent, dim call_extent, const char* field) {
  if (end != 0) return;
  const dim extent = described_extent == at_run_time ? call_extent : described_extent;
  if (extent <= 0) return;
  refuse(status::invalid_argument, field, " is 0, as in a literal that leaves it out, but ",
         "that axis has ", extent, " elements; give an end, or TILEPACK_AUTOMATIC for all");
}

inline void check_clamp_given(const output_operands& operands) {
  // By their bits, since comparing floats could raise the caller's flags.
  if ((std::bit_cast<std::uint64_t>(operands.clamp_min) |
       std::bit_cast<std::uint64_t>(operands.clamp_max))
          << 1 !=
      0)
    return;
  refuse(status::invalid_argument, "output.clamp_min and output.clamp_max are 0, as in a ",
         "literal that leaves them out; give bounds, or -INFINITY and INFINITY for none");
}

}  // namespace tilepack::c_api
