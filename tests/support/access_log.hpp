#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tests/simulator/observe.hpp"
#include "tests/support/footprint.hpp"

namespace tilepack::test {

// The simulator's own fault, or the first byte at which its log is not the footprint, or nothing.
std::string first_log_fault(const simulator::observation& seen,
                            const per_buffer<std::span<std::uint8_t>>& placed,
                            const per_buffer<footprint>& touched);

}  // namespace tilepack::test
