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

void check(const tile_configuration& wanted) {
  if (wanted.palette != 1) throw fault("a palette other than 0 or 1");
  if (wanted.reserved != tile_configuration{}.reserved) throw fault("a reserved byte is set");
  for (std::size_t tile = 0; tile < wanted.rows.size(); ++tile) {
    const std::size_t rows = wanted.rows[tile];
    const std::size_t row_bytes = wanted.row_bytes[tile];
    if (rows == 0 && row_bytes == 0) continue;
    if (tile >= tile_count) throw fault("a tile past tmm7 is configured");
    if (rows > most_tile_rows) throw fault("a tile of more than 16 rows");
    if (row_bytes > sizeof(vector_value)) throw fault("a tile of more than 64 bytes a row");
    if (rows == 0 || row_bytes == 0) throw fault("only one of a tile's rows and bytes is zero");
  }
}

}  // namespace

tile_file& permitted_tiles() {
  require_amx_permission();
  return thread_tiles;
}

void configure_tiles(const tile_configuration& wanted) {
  tile_file& file = permitted_tiles();
  if (wanted.palette != 0) check(wanted);
  file = {.configuration = wanted.palette != 0 ? wanted : tile_configuration{}};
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
