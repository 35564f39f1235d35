// The loop along a row that needs no masks: eight columns a step, and then single ones.
#pragma once

#include <cstddef>

#include "jit/emit/function.hpp"

namespace tilepack::jit {

// Emits `step(single)` with `column` counting up to the argument block's field at `count_field`.
template <class Step>
void for_each_column_step(function& owner, const Xbyak::Reg64& column, std::size_t count_field,
                          Step step) {
  assembler& code = owner.code();
  const general_register end = owner.new_general();
  code.xor_(column.cvt32(), column.cvt32());
  for (const std::size_t columns : {8U, 1U}) {
    Xbyak::Label done;
    const Xbyak::Label again = code.L();
    code.lea(end, code.ptr[column + columns]);
    code.cmp(end, call_field(count_field));
    code.ja(done, assembler::T_NEAR);
    step(columns == 1);
    code.mov(column, end);
    code.jmp(again);
    code.L(done);
  }
}

}  // namespace tilepack::jit
