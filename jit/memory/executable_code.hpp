// Bytes in, callable code out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace tilepack::jit {

inline constexpr std::size_t code_alignment_bytes = 64;

// The address to call, so aligned. The code lives as long as a copy of the pointer does.
using executable_code = std::shared_ptr<const void>;

// A kernel shares a slab with others, or has anonymous pages to itself.
enum class code_pages { shared, own };

// `code` must be position-independent and start at its first byte. No page is ever writable and
// executable at once. Throws `error` if the system refuses.
executable_code make_executable(std::span<const std::uint8_t> code,
                                code_pages pages = code_pages::shared);

// One empty slab is kept for the next kernel. Tests that look for leaks give it back first.
void give_back_spare_slab() noexcept;

}  // namespace tilepack::jit
