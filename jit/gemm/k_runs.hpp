// The loop over K that vector and AMX microkernels share.
#pragma once

#include <cstddef>
#include <vector>

#include "jit/emit/function.hpp"
#include "src/gemm/kernel_args.hpp"

namespace tilepack::jit {

// The registers that hold a `multiplying::k_run`. The second pointer into A serves the lower rows.
struct run_registers {
  run_registers(function& owner, int strips)
      : a(owner.new_general()),
        a_lower(owner.new_general()),
        a_line(owner.new_general()),
        b_line(owner.new_general()),
        steps(owner.new_general()) {
    for (int strip = 0; strip < strips; ++strip) b.push_back(owner.new_general());
  }

  general_register a;
  general_register a_lower;
  general_register a_line;
  general_register b_line;
  general_register steps;
  std::vector<general_register> b;
};

// For each run of the call that has steps: loads it, and then emits `walk`, which takes them all.
template <class Walk>
void for_each_run(function& owner, const run_registers& run, int upper_rows, Walk walk) {
  using multiplying::k_run;
  assembler& code = owner.code();
  const Xbyak::Reg64 call = function::argument(2);
  const general_register offset = owner.new_general();
  const auto field = [&](std::size_t bytes) {
    return code.ptr[call + offset + offsetof(multiplying::tile_call, runs) + bytes];
  };
  Xbyak::Label walked;
  code.xor_(offset.cvt32(), offset.cvt32());
  const Xbyak::Label next_run = code.L();
  code.mov(run.steps, field(offsetof(k_run, steps)));
  code.test(run.steps, run.steps);
  code.jz(walked, assembler::T_NEAR);
  code.mov(run.a, field(offsetof(k_run, a)));
  code.mov(run.a_line, field(offsetof(k_run, a_line_bytes)));
  code.mov(run.b_line, field(offsetof(k_run, b_line_bytes)));
  for (std::size_t strip = 0; strip < run.b.size(); ++strip) {
    code.mov(run.b[strip], field(offsetof(k_run, b) + strip * sizeof(void*)));
  }
  code.imul(run.a_lower, run.a_line, upper_rows);
  code.add(run.a_lower, run.a);
  walk();
  code.L(walked);
  code.add(offset, sizeof(k_run));
  code.cmp(offset, sizeof(multiplying::tile_call::runs));
  code.jne(next_run);
}

}  // namespace tilepack::jit
