#include "tests/simulator/tile_file.hpp"

#include <algorithm>

#include "tests/simulator/amx_permission.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/observe.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::uint8_t tile_junk = 0x5b;

thread_local tile_file thread_tiles;

tile_configuration square_tiles(std::uint8_t rows) {
  tile_configuration made{.palette = 1};
  std::fill_n(made.rows.begin(), tile_count, rows);
  std::fill_n(made.row_bytes.begin(), tile_count, static_cast<std::uint16_t>(4 * rows));
  return made;
}

}  // namespace

tile_file& permitted_tiles() {
  require_amx_permission();
  return thread_tiles;
}

tile_shape shape_of(const tile_file& file, const operand& tile) {
  const tile_configuration& held = file.configuration;
  if (held.palette == 0) throw fault("the tiles are released, or were never configured");
  if (held.rows[tile.number] == 0) throw fault("a tile that the configuration leaves out");
  return {held.rows[tile.number], held.row_bytes[tile.number]};
}

tile_shape grouped_shape_of(const tile_file& file, const operand& tile) {
  const tile_shape shape = shape_of(file, tile);
  if (shape.row_bytes % 4 != 0) throw fault("a tile whose bytes a row are not a multiple of 4");
  return shape;
}

bool tiles_configured() { return thread_tiles.configuration.palette != 0; }

void clobber_tiles() {
  tile_configuration& held = thread_tiles.configuration;
  held = square_tiles(held == square_tiles(3) ? 5 : 3);
  for (tile_value& tile : thread_tiles.tiles) {
    for (vector_value& row : tile) row.fill(tile_junk);
  }
}

}  // namespace tilepack::simulator
