#include "jit/pack/column_sums.hpp"

namespace tilepack::jit {

static_assert(layout::sum_bytes == layout::group_bytes);

column_sums_stage::column_sums_stage(function& owner, vector_backend& backend,
                                     plan::summed elements)
    : owner_(owner),
      backend_(backend),
      is_signed_(elements == plan::summed::signed_bytes),
      byte_ones_(backend.repeated(0x01010101)),
      word_ones_(backend.repeated(0x00010001)) {}

void column_sums_stage::add(std::span<const vector_register> groups, const Xbyak::RegExp& sums,
                            const vector_part& part) const {
  assembler& code = owner_.code();
  const Xbyak::Xmm total = sized(groups.front(), part.bytes);
  const Xbyak::Xmm ones = sized(byte_ones_, part.bytes);
  // Two bytes from each of a tile's four groups come to 2040 at most, so 16 bits never saturate.
  for (const vector_register& group : groups) {
    const Xbyak::Xmm pairs = sized(group, part.bytes);
    // The first factor is read as unsigned, and the second as signed.
    code.vpmaddubsw(pairs, is_signed_ ? ones : pairs, is_signed_ ? pairs : ones);
    if (&group != &groups.front()) code.vpaddw(total, total, pairs);
  }
  code.vpmaddwd(total, total, sized(word_ones_, part.bytes));

  if (!part.mask && part.bytes >= lane_bytes) {
    code.vpaddd(total, total, code.ptr[sums]);
  } else {
    // Load first: an addition reads all of its memory operand.
    const vector_register before = owner_.new_vector();
    backend_.load(before, sums, part);
    code.vpaddd(total, total, sized(before, part.bytes));
  }
  backend_.store(sums, total, part);
}

}  // namespace tilepack::jit
