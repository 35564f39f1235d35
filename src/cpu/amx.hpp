// Whether this process may use AMX, given a CPU that shows it, and a thread's tile configuration.
#pragma once

#include <array>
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

// The operand of ldtilecfg. All zeros stand for released tiles.
struct alignas(64) tile_config {
  std::uint8_t palette = 0;
  std::uint8_t start_row = 0;
  std::array<std::uint8_t, 14> reserved{};
  std::array<std::uint16_t, 16> row_bytes{};
  std::array<std::uint8_t, 16> rows{};

  bool operator==(const tile_config&) const = default;
};

// Both need AMX without an obstacle. Reading costs a tenth of loading, which zeroes the tiles.
tile_config read_tile_config() noexcept;
void load_tile_config(const tile_config& config) noexcept;

}  // namespace tilepack::cpu
