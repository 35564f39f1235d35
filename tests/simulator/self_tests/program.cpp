#include "tests/simulator/self_tests/program.hpp"

#include <array>

namespace tilepack::simulator {

program assemble(const emitter& emit) {
  alignas(64) std::array<std::uint8_t, 4096> buffer;
  assembler a(buffer.size(), buffer.data());
  emit(a);
  a.ready();
  return {buffer.data(), buffer.data() + a.getSize()};
}

program assemble_kernel(const emitter& body) {
  return assemble([&](assembler& a) {
    emit_endbr64(a);
    body(a);
    a.vzeroupper();
    a.ret();
  });
}

void emit_endbr64(assembler& a) { a.dd(0xfa1e0ff3); }

kernel_function as_function(const void* code) {
  return reinterpret_cast<kernel_function>(const_cast<void*>(code));
}

observation simulate(const program& code, isa allowed, const void* src, void* dst,
                     const void* arguments) {
  const jit::executable_code thunk = jit::make_executable(code);
  return observe(allowed, [&] { as_function(thunk.get())(src, dst, arguments); });
}

}  // namespace tilepack::simulator
