// Tiny Xbyak programs for the simulator's own tests.
#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "jit/memory/executable_code.hpp"
#include "tests/simulator/observe.hpp"

namespace tilepack::simulator {

using assembler = Xbyak::CodeGenerator;
using emitter = std::function<void(assembler&)>;
using program = std::vector<std::uint8_t>;
using kernel_function = void (*)(const void* src, void* dst, const void* arguments);

// Exactly what `emit` gives.
program assemble(const emitter& emit);

// `body` between endbr64 and a proper return.
program assemble_kernel(const emitter& body);

void emit_endbr64(assembler& a);

kernel_function as_function(const void* code);

observation simulate(const program& code, isa allowed = isa::best, const void* src = nullptr,
                     void* dst = nullptr, const void* arguments = nullptr);

}  // namespace tilepack::simulator
