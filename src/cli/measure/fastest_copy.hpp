// The limit of packing: the fastest way found to copy as many bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "src/cli/measure/packer_turns.hpp"

namespace tilepack::bench {

using copy_function = void (*)(std::uint8_t* dst, const std::uint8_t* src, std::size_t bytes);

// Checks and briefly times memcpy and every loop that the CPU can run, and enters the fastest.
// `calling` makes a packer that copies `turns.moved_bytes` with the function that it is given.
contender enter_fastest_copy(const std::string& name, const packer_turns& turns, buffers& memory,
                             const std::function<packer(copy_function)>& calling);

// The same, in one call on one thread.
contender enter_fastest_copy(const std::string& name, const packer_turns& turns, buffers& memory);

}  // namespace tilepack::bench
