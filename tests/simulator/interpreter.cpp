#include "tests/simulator/interpreter.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "src/cpu/host.hpp"
#include "tests/simulator/decode.hpp"
#include "tests/simulator/fault.hpp"
#include "tests/simulator/machine.hpp"

namespace tilepack::simulator {
namespace {

// The same on every run, so that a failure repeats.
const register_file& junk() {
  static const register_file registers = [] {
    std::mt19937_64 random;
    register_file filled{};
    for (vector_value& vector : filled.vectors) {
      for (std::uint8_t& each : vector) each = static_cast<std::uint8_t>(random() | 1);
    }
    for (std::uint64_t& mask : filled.masks) mask = random();
    for (std::uint64_t& general : filled.general) general = random();
    return filled;
  }();
  return registers;
}

void pass_arguments(machine& m, const kernel& code, const argument_registers& arguments) {
  constexpr std::array order{gpr::rdi, gpr::rsi, gpr::rdx, gpr::rcx, gpr::r8, gpr::r9};
  auto& general = m.registers.general;
  for (std::size_t i = 0; i < order.size(); ++i) general[order[i]] = arguments[i];
  general[gpr::rdx] = m.memory.tag_argument_block(general[gpr::rdx]);
  general[gpr::rsp] = m.memory.entry_stack_pointer();
  general[gpr::zero] = 0;
  general[gpr::code] = reinterpret_cast<std::uintptr_t>(code.bytes().data());
}

void check_entry(std::span<const std::uint8_t> code) {
  constexpr std::array<std::uint8_t, 4> endbr64{0xf3, 0x0f, 0x1e, 0xfa};
  if (code.size() < endbr64.size() || !std::equal(endbr64.begin(), endbr64.end(), code.begin())) {
    throw fault("the first instruction is not endbr64");
  }
}

void check_return(const machine& m) {
  static constexpr std::array<std::pair<std::uint8_t, const char*>, 6> callee_saved{{
      {gpr::rbx, "rbx"},
      {gpr::rbp, "rbp"},
      {gpr::r12, "r12"},
      {gpr::r13, "r13"},
      {gpr::r14, "r14"},
      {gpr::r15, "r15"},
  }};
  if (m.registers.general[gpr::rsp] != m.memory.entry_stack_pointer()) {
    throw fault("rsp has changed at return");
  }
  for (const auto& [number, name] : callee_saved) {
    if (m.registers.general[number] != junk().general[number]) {
      throw fault(std::string("callee-saved ") + name + " has changed at return");
    }
  }
  if (m.needs_sfence) throw fault("return without sfence after a streaming store");
  if (m.needs_vzeroupper) throw fault("return without vzeroupper after using ymm or zmm");
}

}  // namespace

std::string interpret(const kernel& code, const argument_registers& arguments, isa allowed,
                      observation* log) {
  machine m{.registers = junk(), .memory = address_space(code.bytes(), log)};
  pass_arguments(m, code, arguments);

  const cpu::feature_set usable = cpu::host().features.within(cpu::allowed_by(allowed));
  std::string stopped;
  std::size_t offset = 0;
  std::int64_t executed = 0;
  try {
    check_entry(code.bytes());
    for (const block* at = &code.entry();; at = &code.follow(*at, m.next_offset)) {
      m.next_offset = at->end;
      for (const instruction& next : at->instructions) {
        offset = next.offset;
        if (!usable.has(next.needs)) throw fault("an instruction outside the allowed set");
        m.needs_vzeroupper |= next.wide;
        next.execute(m, next);
        ++executed;
      }
      if (log != nullptr) log->mix += at->mix;
      if (m.returned) break;
    }
    check_return(m);
  } catch (const fault& reason) {
    stopped = std::string(reason.what()) + ": `" + disassemble(code.bytes(), offset) +
              "` at offset " + std::to_string(offset);
  }
  if (log != nullptr) log->instructions += executed;
  return stopped;
}

}  // namespace tilepack::simulator
