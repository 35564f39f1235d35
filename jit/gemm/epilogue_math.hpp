// The epilogue's longer steps, on one vector in place.
#pragma once

#include <tilepack/gemm_descriptor.hpp>

#include "jit/emit/words.hpp"

namespace tilepack::jit {

// Takes three registers.
void activate(const tile_columns& words, const Xbyak::Xmm& x, activation_function function);

// Any left shift, then gemmlowp's SaturatingRoundingDoublingHighMul, then its RoundingDivideByPOT.
// Takes two registers.
void scale_fixed_point(const tile_columns& words, const Xbyak::Xmm& x, const Xbyak::Xmm& multiplier,
                       const Xbyak::Xmm& shift);

}  // namespace tilepack::jit
