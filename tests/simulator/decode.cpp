#include "tests/simulator/decode.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>

#include "tests/simulator/classify.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/instruction_sets.hpp"
#include "tests/simulator/instructions/table.hpp"

namespace tilepack::simulator {
namespace {

const table_row* find_row(ZydisMnemonic mnemonic) {
  static const auto rows = [] {
    std::array<const table_row*, ZYDIS_MNEMONIC_MAX_VALUE + 1> by_mnemonic{};
    for (const auto family : families) {
      for (const table_row& row : family()) by_mnemonic[row.mnemonic] = &row;
    }
    return by_mnemonic;
  }();
  return rows[mnemonic];
}

std::uint8_t number_of(ZydisRegister name) {
  return static_cast<std::uint8_t>(ZydisRegisterGetId(name));
}

std::optional<operand> digest_register(ZydisRegister name) {
  const std::uint8_t number = number_of(name);
  switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
      if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH) return std::nullopt;
      return operand{operand_kind::general,
                     number_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name)),
                     1};
    case ZYDIS_REGCLASS_GPR16:
      return operand{operand_kind::general, number, 2};
    case ZYDIS_REGCLASS_GPR32:
      return operand{operand_kind::general, number, 4};
    case ZYDIS_REGCLASS_GPR64:
      return operand{operand_kind::general, number, 8};
    case ZYDIS_REGCLASS_MASK:
      return operand{operand_kind::mask, number, 8};
    case ZYDIS_REGCLASS_XMM:
      return operand{operand_kind::vector, number, 16};
    case ZYDIS_REGCLASS_YMM:
      return operand{operand_kind::vector, number, 32};
    case ZYDIS_REGCLASS_ZMM:
      return operand{operand_kind::vector, number, 64};
    case ZYDIS_REGCLASS_TMM:
      return operand{operand_kind::tile, number, 0};
    default:
      return std::nullopt;
  }
}

std::optional<operand> digest_memory(const ZydisDecodedOperand& from, instruction& to) {
  if (from.mem.type == ZYDIS_MEMOP_TYPE_VSIB) return std::nullopt;
  to.displacement = static_cast<std::uint64_t>(from.mem.disp.value);
  if (from.mem.base == ZYDIS_REGISTER_RIP) {
    to.base = gpr::code;
    to.displacement += to.offset + to.length;
  } else if (from.mem.base != ZYDIS_REGISTER_NONE) {
    to.base = number_of(from.mem.base);
  }
  if (from.mem.index != ZYDIS_REGISTER_NONE) {
    to.index = number_of(from.mem.index);
    to.scale = from.mem.scale;
  }
  return operand{operand_kind::memory, 0, static_cast<std::uint8_t>(from.size / 8)};
}

std::optional<operand> digest_operand(const ZydisDecodedOperand& from, instruction& to) {
  switch (from.type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
      return digest_register(from.reg.value);
    case ZYDIS_OPERAND_TYPE_MEMORY:
      return digest_memory(from, to);
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
      to.immediate = from.imm.value.u + (from.imm.is_relative != 0 ? to.offset + to.length : 0);
      return operand{operand_kind::immediate, 0, 8};
    default:
      return std::nullopt;
  }
}

// False for a prefix or an operand that is not modelled.
bool digest(const ZydisDecodedInstruction& from, std::span<const ZydisDecodedOperand> operands,
            instruction& to) {
  constexpr ZydisInstructionAttributes unmodelled =
      ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
  if ((from.attributes & unmodelled) != 0 || from.address_width != 64) return false;
  if (from.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return false;

  std::size_t count = 0;
  for (const ZydisDecodedOperand& each : operands) {
    if (each.encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
    const std::optional<operand> digested = digest_operand(each, to);
    if (!digested || count == to.operands.size()) return false;
    to.operands[count++] = *digested;
    to.wide = to.wide || (digested->kind == operand_kind::vector && digested->bytes > 16);
  }
  if (from.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
    to.write_mask = from.raw.evex.aaa;
    to.zeroing = from.raw.evex.z != 0;
    to.broadcast = from.raw.evex.b != 0;
    // Between registers, the same bit overrides the rounding or suppresses exceptions.
    if (to.broadcast && from.raw.modrm.mod == 3) return false;
  }
  if (from.cpu_flags != nullptr) {
    to.tested_flags = static_cast<std::uint16_t>(from.cpu_flags->tested);
  }
  to.condition = from.opcode % 16;
  to.ends_block = from.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
  return true;
}

bool is_legacy_sse(const ZydisDecodedInstruction& raw, const instruction& digested) {
  return raw.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
         std::any_of(digested.operands.begin(), digested.operands.end(),
                     [](const operand& each) { return each.kind == operand_kind::vector; });
}

bool is_avx2_masked_move(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
         mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ ||
         mnemonic == ZYDIS_MNEMONIC_VMASKMOVDQU;
}

template <const char* const& Reason>
instruction refused(instruction decoded) {
  decoded.execute = [](machine&, const instruction&) { throw fault(Reason); };
  decoded.ends_block = true;
  return decoded;
}

constexpr const char* invalid = "the bytes are not a valid instruction";
constexpr const char* legacy_sse = "a legacy SSE encoding, which stalls beside AVX code";
constexpr const char* masked_move = "an AVX2 masked move, which may fault on masked-off elements";
constexpr const char* unknown = "unknown instruction";
constexpr const char* no_level = "unknown instruction set";

}  // namespace

instruction decode(std::span<const std::uint8_t> code, std::size_t offset, instruction_mix& mix) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();

  instruction result;
  result.offset = static_cast<std::uint32_t>(offset);
  ZydisDecoderContext context;
  ZydisDecodedInstruction raw;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT_VISIBLE> operands;
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code.data() + offset,
                                                code.size() - offset, &raw)) ||
      ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &raw, operands.data(),
                                             raw.operand_count_visible))) {
    return refused<invalid>(result);
  }
  result.length = raw.length;
  mix += classify(raw, {operands.data(), raw.operand_count_visible});
  const bool modelled = digest(raw, {operands.data(), raw.operand_count_visible}, result);
  if (is_legacy_sse(raw, result)) return refused<legacy_sse>(result);
  if (is_avx2_masked_move(raw.mnemonic)) return refused<masked_move>(result);

  const std::optional<cpu::feature_set> needs = features_of(raw.meta.isa_set);
  if (!needs) return refused<no_level>(result);
  result.needs = *needs;

  const table_row* row = find_row(raw.mnemonic);
  if (row == nullptr) return refused<unknown>(result);
  if (!modelled) return refused<unknown_form>(result);
  result.execute = row->execute;
  result.element_bytes = row->element_bytes;
  return result;
}

std::string disassemble(std::span<const std::uint8_t> code, std::size_t offset) {
  ZydisDisassembledInstruction result;
  if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, code.data() + offset,
                                        code.size() - offset, &result))) {
    return "(bad)";
  }
  return result.text;
}

}  // namespace tilepack::simulator
