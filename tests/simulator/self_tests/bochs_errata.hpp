// The encodings on which Bochs 3.0 departs from Intel's manual. Only hardware checks these.
#pragma once

#include <Zydis/Zydis.h>

#include "tests/simulator/self_tests/trial.hpp"

namespace tilepack::simulator {

inline bool bochs_gets_wrong(const trial& each) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction first{};
  ZydisDecoderDecodeInstruction(&decoder, nullptr, &each.code[each.form_offset],
                                each.code.size() - each.form_offset, &first);
  const bool scales_displacement = first.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
                                   first.raw.disp.size == 8 && first.raw.disp.value != 0;
  switch (first.mnemonic) {
    case ZYDIS_MNEMONIC_VPSRLQ:  // It keeps the elements, which a count over 63 must clear.
      return first.raw.imm[0].value.u == 64;
    case ZYDIS_MNEMONIC_VPINSRB:  // It scales by 2, not by 1.
      return scales_displacement;
    case ZYDIS_MNEMONIC_VDPBF16PS:  // It scales by 4, which is only right for a broadcast.
      return scales_displacement && first.raw.evex.b == 0;
    default:
      return false;
  }
}

}  // namespace tilepack::simulator
