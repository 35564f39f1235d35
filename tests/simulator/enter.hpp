// Where a thunk lands.
#pragma once

#include <cstdint>

#include "tests/simulator/kernel.hpp"
#include "tests/simulator/observe.hpp"

namespace tilepack::simulator {

// Runs `code` for this thread's observer. Without one, a fault aborts: nothing can be thrown
// through a thunk.
void enter(std::uint64_t rdi, std::uint64_t rsi, std::uint64_t rdx, std::uint64_t rcx,
           std::uint64_t r8, std::uint64_t r9, const kernel* code) noexcept;

// This thread's, for what happens outside a kernel. Null if nothing observes it.
observation* current_observation();

}  // namespace tilepack::simulator
