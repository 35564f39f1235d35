// Configuring, loading, storing and clearing AMX tiles.
#include <cstddef>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/scalar_operands.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/tile_file.hpp"

namespace tilepack::simulator {
namespace {

void load_configuration(machine& m, const instruction& i) {
  tile_configuration wanted;
  m.memory.read(locate(m, i, sizeof wanted), &wanted);
  configure_tiles(wanted);
  m.memory.count(&observation::tile_configurations);
}

void store_configuration(machine& m, const instruction& i) {
  m.memory.write(locate(m, i, sizeof(tile_configuration)), &permitted_tiles().configuration);
}

void release(machine& /*m*/, const instruction& /*i*/) { permitted_tiles() = {}; }

void zero(machine& /*m*/, const instruction& i) {
  tile_file& file = permitted_tiles();
  shape_of(file, i.operands[0]);
  file.tiles[i.operands[0].number] = {};
  file.configuration.start_row = 0;
}

// Calls `visit(location, row)` from the start row on. The scaled index is the stride.
template <typename Visit>
void for_each_row(const machine& m, const instruction& i, const operand& tile, const Visit& visit) {
  tile_file& file = permitted_tiles();
  const tile_shape shape = grouped_shape_of(file, tile);
  if (file.configuration.start_row >= shape.rows) throw fault("a start row past the tile's last");
  const auto& general = m.registers.general;
  const std::uint64_t first = general[i.base] + i.displacement;
  const std::uint64_t stride_bytes = general[i.index] * i.scale;
  for (std::size_t row = file.configuration.start_row; row < shape.rows; ++row) {
    visit(location{first + row * stride_bytes, shape.row_bytes, i.base, general[gpr::rsp]},
          file.tiles[tile.number][row]);
  }
  file.configuration.start_row = 0;
}

void load(machine& m, const instruction& i) {
  for_each_row(m, i, i.operands[0],
               [&](const location& from, vector_value& row) { m.memory.read(from, row.data()); });
  m.memory.count(&observation::tile_loads);
}

void store(machine& m, const instruction& i) {
  for_each_row(m, i, i.operands[1], [&](const location& to, const vector_value& row) {
    m.memory.write(to, row.data());
  });
}

constexpr auto tile_move_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_LDTILECFG, load_configuration},
    {ZYDIS_MNEMONIC_STTILECFG, store_configuration},
    {ZYDIS_MNEMONIC_TILERELEASE, release},
    {ZYDIS_MNEMONIC_TILEZERO, zero},
    {ZYDIS_MNEMONIC_TILELOADD, load},
    {ZYDIS_MNEMONIC_TILELOADDT1, load},
    {ZYDIS_MNEMONIC_TILESTORED, store},
});

}  // namespace

std::span<const table_row> tile_move_instructions() { return tile_move_rows; }

}  // namespace tilepack::simulator
