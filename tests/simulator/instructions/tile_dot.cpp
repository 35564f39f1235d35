// AMX dot products. They work on whole rows, so that the compiler can vectorise them: bytes past a
// tile's width take no part in those within it, and nothing can read them.
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tests/simulator/fault.hpp"
#include "tests/simulator/instructions/bf16.hpp"
#include "tests/simulator/instructions/elements.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/tile_file.hpp"

namespace tilepack::simulator {
namespace {

constexpr std::size_t columns = sizeof(vector_value) / 4;

struct product {
  tile_value& c;
  const tile_value& a;
  const tile_value& b;
  std::size_t rows;
  std::size_t groups;  // of K, 4 bytes each
};

// Zydis has already refused a tile that is named twice.
product begin_product(machine& m, const instruction& i) {
  tile_file& file = permitted_tiles();
  const tile_shape c = grouped_shape_of(file, i.operands[0]);
  const tile_shape a = grouped_shape_of(file, i.operands[1]);
  const tile_shape b = grouped_shape_of(file, i.operands[2]);
  if (a.rows != c.rows) throw fault("A's rows differ from C's");
  if (a.row_bytes / 4 != b.rows) throw fault("A's groups of 4 bytes differ from B's rows");
  if (b.row_bytes != c.row_bytes) throw fault("B's bytes a row differ from C's");
  file.configuration.start_row = 0;
  m.memory.count(&observation::tile_dot_products);
  return {file.tiles[i.operands[0].number], file.tiles[i.operands[1].number],
          file.tiles[i.operands[2].number], c.rows, b.rows};
}

template <typename A, typename B>
void dot_bytes(machine& m, const instruction& i) {
  const product p = begin_product(m, i);
  // Zero past the depth, which cancels whatever A holds there.
  std::array<std::array<std::int16_t, sizeof(vector_value)>, columns> b_columns{};
  for (std::size_t group = 0; group < p.groups; ++group) {
    const elements<B> b = elements_of<B>(p.b[group]);
    for (std::size_t at = 0; at < b.size(); ++at) {
      b_columns[at / 4][4 * group + at % 4] = std::int16_t{b[at]};
    }
  }
  for (std::size_t row = 0; row < p.rows; ++row) {
    const elements<A> a = elements_of<A>(p.a[row]);
    auto sums = elements_of<std::uint32_t>(p.c[row]);
    for (std::size_t n = 0; n < columns; ++n) {
      std::int32_t dot = 0;
      for (std::size_t k = 0; k < a.size(); ++k) dot += a[k] * b_columns[n][k];
      sums[n] += static_cast<std::uint32_t>(dot);
    }
    p.c[row] = std::bit_cast<vector_value>(sums);
  }
}

// As measured on Emerald Rapids: a chain from zero over the even K, one over the odd, and then C.
void dot_bf16(machine& m, const instruction& i) {
  const product p = begin_product(m, i);
  std::array<std::array<double, columns>, most_tile_rows> b_even{};
  std::array<std::array<double, columns>, most_tile_rows> b_odd{};
  for (std::size_t group = 0; group < p.groups; ++group) {
    const auto pairs = elements_of<std::uint32_t>(p.b[group]);
    for (std::size_t n = 0; n < columns; ++n) {
      b_even[group][n] = even_of(pairs[n]);
      b_odd[group][n] = odd_of(pairs[n]);
    }
  }
  for (std::size_t row = 0; row < p.rows; ++row) {
    const auto pairs = elements_of<std::uint32_t>(p.a[row]);
    elements<float> even{};
    elements<float> odd{};
    for (std::size_t group = 0; group < p.groups; ++group) {
      const double a_even = even_of(pairs[group]);
      const double a_odd = odd_of(pairs[group]);
      for (std::size_t n = 0; n < columns; ++n) {
        even[n] = add_product(even[n], a_even, b_even[group][n]);
        odd[n] = add_product(odd[n], a_odd, b_odd[group][n]);
      }
    }
    auto sums = elements_of<float>(p.c[row]);
    for (std::size_t n = 0; n < columns; ++n) {
      sums[n] = flushed(flushed(sums[n]) + flushed(even[n] + odd[n]));
    }
    p.c[row] = std::bit_cast<vector_value>(sums);
  }
}

constexpr auto tile_dot_rows = std::to_array<table_row>({
    {ZYDIS_MNEMONIC_TDPBF16PS, dot_bf16},
    {ZYDIS_MNEMONIC_TDPBSSD, dot_bytes<std::int8_t, std::int8_t>},
    {ZYDIS_MNEMONIC_TDPBSUD, dot_bytes<std::int8_t, std::uint8_t>},
    {ZYDIS_MNEMONIC_TDPBUSD, dot_bytes<std::uint8_t, std::int8_t>},
    {ZYDIS_MNEMONIC_TDPBUUD, dot_bytes<std::uint8_t, std::uint8_t>},
});

}  // namespace

std::span<const table_row> tile_dot_instructions() { return tile_dot_rows; }

}  // namespace tilepack::simulator
