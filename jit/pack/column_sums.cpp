#include "jit/pack/column_sums.hpp"

namespace tilepack::jit {

static_assert(sum_bytes == word_bytes);

// Two bytes from each of a tile's eight words come to 4080 at most, so 16 bits never overflow.
void column_sums_stage::add(const Xbyak::Xmm& words) {
  assembler& code = columns_.code();
  vector_register held = columns_.owner().new_vector();
  const Xbyak::Xmm pairs = columns_.all(held);
  const Xbyak::Address ones = columns_.each(0x01010101);
  // The first factor is read as unsigned, and the second as signed.
  if (is_signed_) {
    code.vmovups(pairs, ones);
    code.vpmaddubsw(pairs, pairs, columns_.all(words));
  } else {
    code.vpmaddubsw(pairs, columns_.all(words), ones);
  }
  if (halves_) return code.vpaddw(columns_.all(*halves_), columns_.all(*halves_), pairs);
  halves_.emplace(std::move(held));
}

void column_sums_stage::finish(const Xbyak::RegExp& sums) {
  if (!halves_) return;
  assembler& code = columns_.code();
  vector_backend& backend = columns_.backend();
  const Xbyak::Xmm total = columns_.all(*halves_);
  const bool fits_16_bits = factor_ == static_cast<std::int16_t>(factor_);
  const auto factor = static_cast<std::uint32_t>(factor_);
  code.vpmaddwd(total, total, columns_.each((fits_16_bits ? factor & 0xFFFF : 1) * 0x10001));
  if (!fits_16_bits) code.vpmulld(total, total, columns_.each(factor));

  const vector_part part = backend.leading(columns_.count(), word_bytes);
  if (!part.mask && part.bytes >= lane_bytes) {
    code.vpaddd(total, total, code.ptr[sums]);
    backend.log().whole(direction::load, part.bytes);
  } else {
    // Load first: an addition reads all of its memory operand.
    const vector_register before = columns_.owner().new_vector();
    backend.load(before, sums, part);
    code.vpaddd(total, total, columns_.all(before));
  }
  backend.store(sums, total, part);
  halves_.reset();
}

}  // namespace tilepack::jit
