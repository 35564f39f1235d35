// What can be checked of every form on any host, with Zydis's tables as the second opinion.
#include <Zydis/Zydis.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/simulator/decode.hpp"
#include "tests/simulator/instructions/table.hpp"
#include "tests/simulator/self_tests/trial.hpp"

namespace tilepack::simulator {
namespace {

ZydisDisassembledInstruction zydis_at(const program& code, std::size_t offset) {
  ZydisDisassembledInstruction found{};
  EXPECT_TRUE(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, &code[offset],
                                                 code.size() - offset, &found)));
  return found;
}

bool suppresses_faults(ZydisExceptionClass kind) {
  return kind != ZYDIS_EXCEPTION_CLASS_E4NF && kind != ZYDIS_EXCEPTION_CLASS_E6NF;
}

void check_masking(const trial& each) {
  instruction_mix mix;
  const instruction digested = decode(each.code, each.form_offset, mix);
  if (digested.write_mask == 0) return;
  const ZydisDisassembledInstruction zydis = zydis_at(each.code, each.form_offset);
  // A compare into a mask has the elements of its first source, which follows the write mask.
  const std::size_t with_elements = digested.operands[0].kind == operand_kind::mask ? 2 : 0;
  EXPECT_EQ(8 * digested.element_bytes, zydis.operands[with_elements].element_size);
  if (digested.base == gpr::zero) return;

  test_state state = each.state;
  state.masks = {};
  const observation seen = simulate(each.code, isa::best, nullptr, &state);
  const auto in_memory = [&](const access& at) {
    return at.address - reinterpret_cast<std::uintptr_t>(state.memory.data()) < test_memory_bytes;
  };
  const bool touched = std::any_of(seen.reads.begin(), seen.reads.end(), in_memory) ||
                       std::any_of(seen.writes.begin(), seen.writes.end(), in_memory);
  EXPECT_EQ(touched, !suppresses_faults(zydis.info.meta.exception_class));
}

// Or the comparison with the hardware would fail, or crash, only on a host that has the feature.
void check_runs(const trial& each, isa allowed) {
  test_state state = each.state;
  const observation seen = simulate(each.code, allowed, nullptr, &state);
  EXPECT_EQ(seen.fault, "");
  const auto in_state = [&](const access& at) {
    return at.address - reinterpret_cast<std::uintptr_t>(&state) <= sizeof state - at.bytes;
  };
  EXPECT_TRUE(std::all_of(seen.reads.begin(), seen.reads.end(), in_state));
  EXPECT_TRUE(std::all_of(seen.writes.begin(), seen.writes.end(), in_state));
}

TEST(SimulatorForms, RunAtTheirLevelMaskAsZydisSaysAndCoverTheTables) {
  // The frame of every trial, one that is never first in its form, and those that always fault.
  std::set<ZydisMnemonic> tried{ZYDIS_MNEMONIC_ENDBR64, ZYDIS_MNEMONIC_RET,   ZYDIS_MNEMONIC_POP,
                                ZYDIS_MNEMONIC_SFENCE,  ZYDIS_MNEMONIC_JP,    ZYDIS_MNEMONIC_JNP,
                                ZYDIS_MNEMONIC_CMOVP,   ZYDIS_MNEMONIC_CMOVNP};
  const auto check_level = [&](feature level, isa allowed) {
    for_each_trial(level, 16, [&](const trial& each) {
      SCOPED_TRACE(each.name);
      check_runs(each, allowed);
      check_masking(each);
      tried.insert(zydis_at(each.code, each.form_offset).info.mnemonic);
      return !HasFailure();
    });
  };
  check_level(feature::avx2, isa::avx2);
  check_level(feature::bmi2, isa::avx512);
  check_level(feature::fma, isa::avx2);
  check_level(feature::avx_vnni, isa::avx2_vnni);
  check_level(feature::avx512, isa::avx512);
  check_level(feature::vbmi, isa::avx512_bf16);
  check_level(feature::avx512_vnni, isa::avx512_vnni);
  check_level(feature::bf16, isa::avx512_bf16);
  if (HasFailure()) return;

  for (const auto family : families) {
    // A trial holds no tiles; amx_test.cpp has these.
    if (family == tile_move_instructions || family == tile_dot_instructions) continue;
    for (const table_row& row : family()) {
      EXPECT_TRUE(tried.contains(row.mnemonic))
          << ZydisMnemonicGetString(row.mnemonic) << " has no row in forms.cpp";
    }
  }
}

}  // namespace
}  // namespace tilepack::simulator
