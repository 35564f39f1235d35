// Tile state, faults and dot products, against what was measured on Emerald Rapids.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include "src/cpu/amx.hpp"
#include "tests/simulator/self_tests/program.hpp"
#include "tests/simulator/self_tests/says.hpp"

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;
using Xbyak::Tmm;

// Plain bytes, so that the simulator's own layout is checked too.
using configuration = std::array<std::uint8_t, 64>;
using shape = std::array<std::size_t, 2>;  // rows, and bytes a row

configuration with_tiles(const std::vector<shape>& shapes) {
  configuration made{1};
  for (std::size_t tile = 0; tile < shapes.size(); ++tile) {
    made[48 + tile] = static_cast<std::uint8_t>(shapes[tile][0]);
    made[16 + 2 * tile] = static_cast<std::uint8_t>(shapes[tile][1]);
  }
  return made;
}

configuration with_byte(std::size_t position, std::uint8_t value) {
  configuration made = with_tiles({{2, 8}});
  made[position] = value;
  return made;
}

// Runs `body` under `wanted`, with rsi at `data` and a stride of 64 in rax.
observation run(const configuration& wanted, void* data, const emitter& body) {
  EXPECT_EQ(cpu::amx_obstacle(), nullptr);
  const program code = assemble_kernel([&](assembler& a) {
    a.ldtilecfg(ptr[rdx]);
    a.mov(eax, 64);
    body(a);
  });
  return simulate(code, isa::amx, nullptr, data, wanted.data());
}

void nothing(assembler& /*a*/) {}
void load(assembler& a) { a.tileloadd(Tmm(0), ptr[rsi + rax]); }
void store(assembler& a) { a.tilestored(ptr[rsi + rax], Tmm(0)); }
void dot(assembler& a) { a.tdpbssd(Tmm(0), Tmm(1), Tmm(2)); }
void release(assembler& a) { a.tilerelease(); }

std::string fault_of(const configuration& wanted, const emitter& body = nothing) {
  std::array<std::uint8_t, 1024> data{};
  return run(wanted, data.data(), body).fault;
}

configuration held_configuration() {
  configuration held{0xff};
  const program code = assemble_kernel([](assembler& a) { a.sttilecfg(ptr[rsi]); });
  EXPECT_EQ(simulate(code, isa::amx, nullptr, held.data()).fault, "");
  return held;
}

using tile_words = std::array<std::uint32_t, 256>;

// Reads a line of a name and hex bytes, and spreads its rows 64 bytes apart.
tile_words read_tile(std::istream& from, std::size_t row_bytes) {
  std::string name;
  std::string hex;
  from >> name >> hex;
  std::array<std::uint8_t, sizeof(tile_words)> bytes{};
  for (std::size_t at = 0; at < hex.size() / 2; ++at) {
    bytes.at(at / row_bytes * 64 + at % row_bytes) =
        static_cast<std::uint8_t>(std::stoi(hex.substr(2 * at, 2), nullptr, 16));
  }
  return std::bit_cast<tile_words>(bytes);
}

tile_words with_one_nan(tile_words words) {
  for (std::uint32_t& word : words) {
    if (std::isnan(std::bit_cast<float>(word))) word = 0x7fc00000;
  }
  return words;
}

void check_recorded_case(std::istream& from) {
  static const std::map<std::string, void (assembler::*)(const Tmm&, const Tmm&, const Tmm&)> dots{
      {"tdpbf16ps", &assembler::tdpbf16ps},
      {"tdpbssd", &assembler::tdpbssd},
      {"tdpbsud", &assembler::tdpbsud},
      {"tdpbusd", &assembler::tdpbusd},
      {"tdpbuud", &assembler::tdpbuud}};
  std::string name;
  std::size_t rows = 0;
  std::size_t a_bytes = 0;
  std::size_t c_bytes = 0;
  from >> name >> rows >> a_bytes >> c_bytes;
  std::array tiles{read_tile(from, a_bytes), read_tile(from, c_bytes), read_tile(from, c_bytes)};
  const tile_words result = read_tile(from, c_bytes);
  const configuration shapes =
      with_tiles({{rows, a_bytes}, {a_bytes / 4, c_bytes}, {rows, c_bytes}});
  const observation seen = run(shapes, tiles.data(), [&](assembler& a) {
    a.tileloadd(Tmm(0), ptr[rsi + rax]);
    a.tileloadd(Tmm(1), ptr[rsi + rax + sizeof(tile_words)]);
    a.tileloadd(Tmm(2), ptr[rsi + rax + 2 * sizeof(tile_words)]);
    (a.*dots.at(name))(Tmm(2), Tmm(0), Tmm(1));
    a.tilestored(ptr[rsi + rax + 2 * sizeof(tile_words)], Tmm(2));
  });
  EXPECT_EQ(seen.fault, "");
  EXPECT_EQ(seen.tile_dot_products, 1);
  if (name == "tdpbf16ps") {
    EXPECT_EQ(with_one_nan(tiles[2]), with_one_nan(result));
  } else {
    EXPECT_EQ(tiles[2], result);
  }
}

TEST(SimulatorAmx, ReproducesTheRecordedDotProducts) {
  std::ifstream from(RECORDED_DOT_PRODUCTS);
  int cases = 0;
  for (std::string word; from >> word;) {
    if (word == "case") {
      SCOPED_TRACE("case " + std::to_string(++cases));
      check_recorded_case(from);
    } else {
      std::getline(from, word);
    }
  }
  EXPECT_EQ(cases, 36);
}

TEST(SimulatorAmx, LogsEachRowFromTheStartRowOn) {
  configuration wanted = with_tiles({{3, 8}});
  wanted[1] = 1;
  std::array<std::uint8_t, 512> data{};
  const observation seen = run(wanted, data.data(), [](assembler& a) {
    a.tileloadd(Tmm(0), ptr[rsi + rax * 2 + 4]);
    store(a);
  });
  using spans = std::vector<std::array<std::size_t, 2>>;
  const auto within_data = [&](const std::vector<access>& log) {
    spans found;
    for (const access& at : log) {
      found.push_back({at.address - reinterpret_cast<std::uintptr_t>(data.data()), at.bytes});
    }
    return found;
  };
  EXPECT_EQ(within_data(seen.reads), (spans{{132, 8}, {260, 8}}));
  EXPECT_EQ(within_data(seen.writes), (spans{{0, 8}, {64, 8}, {128, 8}}));
  EXPECT_EQ(seen.tile_loads, 1);
  EXPECT_EQ(seen.tile_configurations, 1);
}

TEST(SimulatorAmx, TilesLastUntilTheyAreZeroedOrConfigured) {
  const auto left_after = [](const emitter& later) {
    const configuration wanted = with_tiles({{1, 4}});
    std::uint32_t value = 7;
    EXPECT_EQ(run(wanted, &value, load).fault, "");
    value = 1;
    const program code = assemble_kernel([&](assembler& a) { later(a), store(a); });
    EXPECT_EQ(simulate(code, isa::amx, nullptr, &value, wanted.data()).fault, "");
    return value;
  };
  EXPECT_EQ(left_after(nothing), 7U);
  EXPECT_EQ(left_after([](assembler& a) { a.tilezero(Tmm(0)); }), 0U);
  EXPECT_EQ(left_after([](assembler& a) { a.ldtilecfg(ptr[rdx]); }), 0U);
}

TEST(SimulatorAmx, AConfigurationIsTheThreadsUntilReleased) {
  const configuration wanted = with_tiles({{2, 8}, {16, 64}});
  ASSERT_EQ(fault_of(wanted), "");
  EXPECT_TRUE(tiles_configured());
  std::thread([] { EXPECT_FALSE(tiles_configured()); }).join();
  EXPECT_EQ(held_configuration(), wanted);
  ASSERT_EQ(fault_of(wanted, release), "");
  EXPECT_FALSE(tiles_configured());
  EXPECT_EQ(held_configuration(), configuration{});
}

TEST(SimulatorAmx, ClobberingAlwaysLeavesAnotherValidConfiguration) {
  ASSERT_EQ(fault_of(with_tiles({{2, 8}})), "");
  for (int time = 0; time < 2; ++time) {
    const configuration before = held_configuration();
    clobber_tiles();
    EXPECT_NE(held_configuration(), before);
    EXPECT_EQ(fault_of(held_configuration(), dot), "");
  }
}

TEST(SimulatorAmxFault, ConfigurationsThatTheHardwareRefuses) {
  EXPECT_TRUE(says(fault_of(with_byte(0, 2)), "palette"));
  EXPECT_TRUE(says(fault_of(with_byte(15, 1)), "reserved"));
  EXPECT_TRUE(says(fault_of(with_tiles(std::vector<shape>(9, {1, 4}))), "past tmm7"));
  EXPECT_TRUE(says(fault_of(with_tiles({{17, 64}})), "more than 16 rows"));
  EXPECT_TRUE(says(fault_of(with_tiles({{16, 68}})), "more than 64 bytes"));
  EXPECT_TRUE(says(fault_of(with_tiles({{0, 4}})), "only one of"));
  EXPECT_TRUE(says(fault_of(with_tiles({{1, 0}})), "only one of"));
  EXPECT_EQ(fault_of(with_tiles(std::vector<shape>(8, {16, 64}))), "");
}

TEST(SimulatorAmxFault, TilesThatCannotBeLoadedOrStored) {
  for (const auto move : {load, store}) {
    EXPECT_TRUE(says(fault_of(with_byte(0, 0), move), "released"));
    EXPECT_TRUE(says(fault_of(with_tiles({{0, 0}, {1, 4}}), move), "leaves out"));
    EXPECT_TRUE(says(fault_of(with_tiles({{2, 6}}), move), "multiple of 4"));
    EXPECT_TRUE(says(fault_of(with_byte(1, 2), move), "start row"));
  }
}

TEST(SimulatorAmxFault, DotProductsWhoseTilesDisagree) {
  EXPECT_EQ(fault_of(with_tiles({{2, 16}, {2, 12}, {3, 16}}), dot), "");
  EXPECT_TRUE(says(fault_of(with_tiles({{2, 16}, {1, 12}, {3, 16}}), dot), "A's rows"));
  EXPECT_TRUE(says(fault_of(with_tiles({{2, 16}, {2, 12}, {4, 16}}), dot), "B's rows"));
  EXPECT_TRUE(says(fault_of(with_tiles({{2, 16}, {2, 12}, {3, 12}}), dot), "B's bytes"));
}

TEST(SimulatorAmxFault, ATileNamedTwice) {
  // tdpbssd on tiles 0, 0, 1; on 0, 1, 0; and on 0, 1, 1. Not every Xbyak will emit them.
  for (const std::uint64_t bytes : {0xc05e73e2c4U, 0xc15e7be2c4U, 0xc15e73e2c4U}) {
    EXPECT_TRUE(says(fault_of(with_tiles({{1, 4}, {1, 4}}), [&](assembler& a) { a.db(bytes, 5); }),
                     "not a valid"));
  }
}

TEST(SimulatorAmxFault, ZeroingAfterARelease) {
  EXPECT_TRUE(
      says(fault_of(with_tiles({{1, 4}}), [](assembler& a) { release(a), a.tilezero(Tmm(0)); }),
           "released"));
}

TEST(SimulatorAmxFault, TilesBelowTheirLevelOrWhileRefused) {
  const program code = assemble_kernel(release);
  EXPECT_TRUE(says(simulate(code, isa::avx512_bf16).fault, "outside the allowed set"));
  set_amx_obstacle("no room");
  EXPECT_STREQ(cpu::amx_obstacle(), "no room");
  EXPECT_TRUE(says(simulate(code).fault, "refused"));
  set_amx_obstacle(nullptr);
  EXPECT_EQ(simulate(code).fault, "");
}

TEST(SimulatorAmxDeathTest, TilesBeforeTheOperatingSystemWasAsked) {
  // This style starts a new process, where no other test has asked.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto code = jit::make_executable(assemble_kernel(release));
  EXPECT_DEATH(as_function(code.get())(nullptr, nullptr, nullptr), "before the arch_prctl");
}

}  // namespace
}  // namespace tilepack::simulator
