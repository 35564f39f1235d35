// Whether this process may use AMX, given a CPU that shows it.
#pragma once

#include <cstdint>

namespace tilepack::cpu {

// What CPUID leaf 0x1D says of palette 1. All zero if it is missing.
struct tile_palette {
  std::uint32_t tiles = 0;
  std::uint32_t rows = 0;
  std::uint32_t row_bytes = 0;
};

// Null if the kernels' tiles fit. Some virtual machines show the AMX bits and no palette.
inline const char* palette_obstacle(const tile_palette& palette) {
  if (palette.tiles >= 8 && palette.rows >= 16 && palette.row_bytes >= 64) return nullptr;
  return "CPUID shows AMX, but no palette of 8 tiles with 16 rows of 64 bytes";
}

// Null if AMX may be used, or else why not. The first call asks the operating system, which then
// makes every signal frame of the process larger, so only a multiplication calls it.
const char* amx_obstacle() noexcept;

}  // namespace tilepack::cpu
