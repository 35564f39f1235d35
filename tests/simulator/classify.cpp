#include "tests/simulator/classify.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace tilepack::simulator {
namespace {

// By the start of the mnemonic, so that an instruction which the simulator learns later is covered.
constexpr auto always_shuffle = std::to_array<std::string_view>(
    {"vperm",      "vshuf",    "vpshuf",   "vunpck",       "vpunpck",     "vpack",
     "valign",     "vpalignr", "vpslldq",  "vpsrldq",      "vpmovzx",     "vpmovsx",
     "vpmovwb",    "vpmovd",   "vpmovq",   "vpinsr",       "vpextr",      "vinsertps",
     "vextractps", "vmovlhps", "vmovhlps", "vpbroadcastb", "vpbroadcastw"});
constexpr auto shuffle_between_registers =
    std::to_array<std::string_view>({"vinsert", "vextract", "vbroadcast", "vpbroadcast"});
constexpr auto multiplications =
    std::to_array<std::string_view>({"vfmadd", "vpmaddwd", "vpdp", "vdp", "tdp"});

bool touches_memory(const ZydisDecodedInstruction& decoded,
                    std::span<const ZydisDecodedOperand> operands, ZydisOperandActions how) {
  if (decoded.meta.category == ZYDIS_CATEGORY_PREFETCH || decoded.mnemonic == ZYDIS_MNEMONIC_NOP) {
    return false;
  }
  return std::any_of(operands.begin(), operands.end(), [&](const ZydisDecodedOperand& each) {
    return each.type == ZYDIS_OPERAND_TYPE_MEMORY && (each.actions & how) != 0;
  });
}

}  // namespace

instruction_mix classify(const ZydisDecodedInstruction& decoded,
                         std::span<const ZydisDecodedOperand> operands) {
  const std::string_view name = ZydisMnemonicGetString(decoded.mnemonic);
  const auto is_among = [&](std::span<const std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](std::string_view start) { return name.starts_with(start); });
  };
  const bool loads = touches_memory(decoded, operands, ZYDIS_OPERAND_ACTION_MASK_READ);
  const bool stores = touches_memory(decoded, operands, ZYDIS_OPERAND_ACTION_MASK_WRITE);
  const bool shuffles =
      is_among(always_shuffle) || (!loads && !stores && is_among(shuffle_between_registers));
  const bool merges =
      name.starts_with("vinsert") || decoded.avx.mask.mode == ZYDIS_MASK_MODE_MERGING;
  return {.loads = loads ? 1 : 0,
          .stores = stores ? 1 : 0,
          .shuffles = shuffles ? 1 : 0,
          .merging_loads = loads && merges && !shuffles ? 1 : 0,
          .multiplies = is_among(multiplications) ? 1 : 0,
          .of_512_bits = decoded.avx.vector_length == 512 ? 1 : 0};
}

}  // namespace tilepack::simulator
