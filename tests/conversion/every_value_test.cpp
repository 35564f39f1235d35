// The reference and every kernel convert each value as NumPy and ml_dtypes do.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "tests/conversion/table_matrices.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_stages.hpp"

namespace tilepack::test {
namespace {

// One is all whole vectors, and the other all tail, in K and in N.
constexpr dim body_side = 64;
constexpr dim tail_side = 7;

std::vector<conversion_table> unscaled_tables() { return read_tables(TABLES "/unscaled.tables"); }
std::vector<conversion_table> scaled_tables() { return read_tables(TABLES "/scaled.tables"); }

bool is_scaled(const conversion_table& table) { return table.scale_type || table.zero_point_type; }

// A block holds one row of the table, so a table of many rows would take too many large blocks.
std::vector<block_extents> blocks_for(const conversion_table& table, dim side) {
  if (!is_scaled(table)) return {block_extents{}};
  std::vector<block_extents> blocks{{1, 1}};
  if (table.rows() <= 256) blocks.insert(blocks.end(), {{32, 1}, {automatic, 1}, {1, automatic}});
  if (table.rows() <= (side == tail_side ? 256 : 32)) blocks.emplace_back();
  return blocks;
}

// A table has four turns: both orders, each in the body and in the tail. A sweep that is not full
// takes one turn in this many, which is odd so that it favours none of the four.
std::size_t turn_interval(const conversion_table& table) {
  if (sampling_interval() == 1) return 1;
  const bool is_long = is_scaled(table) && table.results.size() > 10'000;
  const bool is_sanitized = sampling_interval() > 6;
  return std::size_t{is_long ? 3U : 1U} * (is_sanitized ? 11U : 1U);
}

class table_checks : public each_isa {
 protected:
  static void check_all(const std::vector<conversion_table>& tables) {
    std::mt19937 random;
    std::size_t turn = 0;
    for (const conversion_table& table : tables) {
      for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
        for (const dim side : {body_side, tail_side}) {
          if (++turn % turn_interval(table) != 0) continue;
          std::vector<block_extents> blocks = blocks_for(table, side);
          if (sampling_interval() > 1) blocks = {blocks[random() % blocks.size()]};
          for (const block_extents block : blocks) check({table, order, side, block});
        }
      }
    }
  }

 private:
  static void check(table_matrices matrices) {
    const transform packer = make(matrices.desc());
    while (matrices.next()) {
      if (GetParam() == isa::reference) {
        reference::pack(matrices.desc(), matrices.args());
      } else {
        run([&] { packer.execute(matrices.args()); });
      }
      ASSERT_EQ(matrices.first_difference(), "");
    }
  }
};

TILEPACK_SUITE_OVER(EveryValue, table_checks, packing_isas());

TEST_P(EveryValue, Converts) { check_all(unscaled_tables()); }

TEST_P(EveryValue, ConvertsWithScalesAndZeroPoints) { check_all(scaled_tables()); }

bool is_valid(const transform_desc& desc) {
  try {
    resolve(desc);
    return true;
  } catch (const error&) {
    return false;
  }
}

void expect_a_table_if_valid(const std::vector<conversion_table>& tables,
                             const transform_desc& desc) {
  const bool has_table = std::ranges::any_of(tables, [&](const conversion_table& table) {
    return table.source == desc.src.type && table.destination == desc.dst.type &&
           table.scale_type.has_value() == desc.scales.has_value() &&
           table.zero_point_type.has_value() == desc.zero_points.has_value();
  });
  EXPECT_EQ(has_table, is_valid(desc)) << desc;
}

TEST(ConversionTables, AreThereForExactlyWhatTheLibraryAccepts) {
  const auto unscaled = unscaled_tables();
  const auto scaled = scaled_tables();
  for (const data_type source : all_types) {
    for (const data_type destination : all_types) {
      transform_desc desc{body_side, body_side, {source}, {destination}};
      if (source != destination) expect_a_table_if_valid(unscaled, desc);
      desc.scales.emplace();
      expect_a_table_if_valid(scaled, desc);
      desc.zero_points.emplace();
      expect_a_table_if_valid(scaled, desc);
      desc.scales.reset();
      expect_a_table_if_valid(scaled, desc);
    }
  }
}

}  // namespace
}  // namespace tilepack::test
