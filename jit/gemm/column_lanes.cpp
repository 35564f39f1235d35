#include "jit/gemm/column_lanes.hpp"

#include <bit>

#include "jit/emit/decoder.hpp"

namespace tilepack::jit {

void widen(const tile_columns& words, const Xbyak::Xmm& result, const Xbyak::Operand& elements,
           data_type type) {
  assembler& code = words.code();
  const Xbyak::Xmm& x = words.all(result);
  const data_type_row& row = row_of(type);
  if (type == data_type::f16) return code.vcvtph2ps(x, elements);
  if (type == data_type::s8) return code.vpmovsxbd(x, elements);
  if (row.bits == word_bits) {
    if (elements.isMEM()) code.vmovups(x, elements);
    return;
  }
  row.bits == 8 ? code.vpmovzxbd(x, elements) : code.vpmovzxwd(x, elements);
  if (!row.is_integer()) decoder::one_row(words, type, x, x, 0);
}

column_lanes::column_lanes(product_function& f, const value& count, int piece)
    : f_(f), is_whole_(count.is(f.plan.lanes())), piece_(piece) {
  if (is_whole_) return;
  if (f.plan.has_masks() && count.is_constant()) {
    f.set_mask(mask_.emplace(f.new_mask()), (1U << count.most()) - 1);
  } else if (f.plan.has_masks()) {
    const held_value held(f, count);
    const general_register bits = f.new_general();
    f.code().mov(bits.cvt32(), ~0U);
    f.code().bzhi(bits.cvt32(), bits.cvt32(), held.get().reg().cvt32());
    f.code().kmovd(mask_.emplace(f.new_mask()), bits.cvt32());
  } else if (count.is_constant()) {
    piece_ = static_cast<int>(std::bit_floor(static_cast<unsigned>(count.most())));
    last_piece_ = count.most() - piece_;
  } else if (piece_ > 1) {
    last_piece_ = value::in_register(last_piece_register_.emplace(f.pointer(count, -piece_)));
  }
}

template <class Move>
void column_lanes::at_last_piece(const Xbyak::RegExp& first, int element_bytes, Move move) const {
  if (last_piece_.is(0)) return;
  if (last_piece_.is_constant()) {
    return move(moved(first, to_int32(last_piece_.most()) * element_bytes));
  }
  if (first.getIndex().getBit() == 0) return move(first + last_piece_.reg() * element_bytes);
  const general_register base = f_.new_general();
  f_.code().lea(base, f_.code().ptr[first]);
  move(base + last_piece_.reg() * element_bytes);
}

void column_lanes::load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                        int element_bytes) const {
  vector_backend& backend = *f_.backend;
  if (is_whole_ || mask_) {
    return backend.load(vector, from, {element_bytes, f_.plan.lanes() * element_bytes, mask_});
  }
  const int bytes = piece_ * element_bytes;
  backend.load_pieces(vector, from, bytes);
  at_last_piece(from, element_bytes, [&](const Xbyak::RegExp& last) {
    if (bytes < lane_bytes) return backend.insert_piece(vector, last, bytes, bytes);
    backend.insert(vector, f_.code().ptr[last], 1, lane_bytes);
  });
}

void column_lanes::store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector,
                         int element_bytes) const {
  vector_backend& backend = *f_.backend;
  if (is_whole_ || mask_) {
    return backend.store(to, vector, {element_bytes, f_.plan.lanes() * element_bytes, mask_});
  }
  const int bytes = piece_ * element_bytes;
  backend.store_pieces(to, vector, 0, bytes);
  at_last_piece(to, element_bytes, [&](const Xbyak::RegExp& last) {
    if (bytes < lane_bytes) return backend.store_pieces(last, vector, bytes, bytes);
    f_.code().vextracti128(f_.code().ptr[last], Xbyak::Ymm(vector.getIdx()), 1);
  });
}

void column_lanes::load_widened(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                                data_type type) const {
  if (is_whole_) return widen(f_.words, vector, f_.code().ptr[from], type);
  const int element_bytes = row_of(type).bits / 8;
  load(vector, from, element_bytes);
  widen(f_.words, vector, sized(vector, f_.plan.lanes() * element_bytes), type);
}

}  // namespace tilepack::jit
