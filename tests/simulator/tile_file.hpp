// A thread's AMX state, which lasts from one kernel to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tests/simulator/machine.hpp"

namespace tilepack::simulator {

inline constexpr std::size_t tile_count = 8;
inline constexpr std::size_t most_tile_rows = 16;

// As ldtilecfg reads it. All zeros when the tiles are released.
struct tile_configuration {
  std::uint8_t palette = 0;
  std::uint8_t start_row = 0;
  std::array<std::uint8_t, 14> reserved{};
  std::array<std::uint16_t, 16> row_bytes{};
  std::array<std::uint8_t, 16> rows{};

  bool operator==(const tile_configuration&) const = default;
};
static_assert(sizeof(tile_configuration) == 64);

using tile_value = std::array<vector_value, most_tile_rows>;

struct tile_file {
  tile_configuration configuration;
  std::array<tile_value, tile_count> tiles{};
};

// This thread's. Throws `fault` if the process may not use AMX.
tile_file& permitted_tiles();

// As ldtilecfg does, with its faults.
void configure_tiles(const tile_configuration& wanted);

struct tile_shape {
  std::size_t rows;
  std::size_t row_bytes;
};

// Throws `fault` unless the tile is configured.
tile_shape shape_of(const tile_file& file, const operand& tile);

// Loads, stores and dot products also need rows of whole 4-byte groups.
tile_shape grouped_shape_of(const tile_file& file, const operand& tile);

}  // namespace tilepack::simulator
