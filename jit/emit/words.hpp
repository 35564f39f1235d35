// The form in which a tile holds any matrix: vectors with 32 bits, a word, for each column. A word
// holds a few consecutive rows, the first in its lowest bits, and zeros above the last. Readers
// make words of any layout and writers any layout of words, so no stage between them knows either.
#pragma once

#include <cstdint>

#include "jit/emit/vector_backend.hpp"
#include "src/core/data_types.hpp"

namespace tilepack::jit {

inline constexpr int word_bytes = 4;
inline constexpr int word_bits = 32;
inline constexpr int words_in_lane = lane_bytes / word_bytes;

// As an index of vpshufb.
inline constexpr std::uint8_t shuffled_zero = 0x80;

struct word {
  vector_register bits;
  int first_row;
  int rows;

  // The one exception, for a stage that asks: one row or two, one after the other, with 16 bits
  // for each column. A byte's sign is extended.
  bool in_halves = false;
};

// The columns of a tile, and the instructions that work on a word of each.
class tile_columns {
 public:
  tile_columns(function& owner, vector_backend& backend, const value& count)
      : owner_(owner), backend_(backend), count_(count) {}

  function& owner() const { return owner_; }
  assembler& code() const { return owner_.code(); }
  vector_backend& backend() const { return backend_; }

  // A constant, or a bounded register.
  const value& count() const { return count_; }
  int most() const { return to_int32(count_.most()); }

  int vector_bytes() const { return vector_bytes_for(count_.most() * word_bytes); }

  // A register at the width of these columns, and a constant with `bits` in the word of each.
  const Xbyak::Xmm& all(const Xbyak::Xmm& vector) const { return sized(vector, vector_bytes()); }
  Xbyak::Address each(std::uint32_t bits) const { return backend_.repeated(bits); }

  // Left if `bits` is positive, and else right. A shift by 0 is a move, or nothing.
  void shift(const Xbyak::Xmm& result, const Xbyak::Xmm& from, int bits) const {
    if (bits > 0) return code().vpslld(all(result), all(from), static_cast<std::uint8_t>(bits));
    if (bits < 0) return code().vpsrld(all(result), all(from), static_cast<std::uint8_t>(-bits));
    if (result.getIdx() != from.getIdx()) code().vmovups(all(result), all(from));
  }
  void keep(const Xbyak::Xmm& result, const Xbyak::Xmm& from, std::uint32_t bits) const {
    code().vandps(all(result), all(from), each(bits));
  }
  void merge(const Xbyak::Xmm& result, const Xbyak::Xmm& other) const {
    code().vorps(all(result), all(result), all(other));
  }

  // One byte of each word moves, and the others are cleared.
  void move_byte(const Xbyak::Xmm& result, const Xbyak::Xmm& from, int byte, int to_byte) const;

  // Exchanges the halves of every byte.
  void swap_nibbles(const Xbyak::Xmm& vector) const {
    const vector_register high = owner_.new_vector();
    keep(high, vector, 0xF0F0F0F0);
    keep(vector, vector, 0x0F0F0F0F);
    shift(high, high, -4);
    shift(vector, vector, 4);
    merge(vector, high);
  }

  // Cuts each word into units of 1 or 2 bytes. Puts every column's first unit side by side, then
  // every column's second, and so on.
  void separate(const Xbyak::Xmm& vector, int unit_bytes) const {
    separate_in_lanes(vector, unit_bytes);
    join_lanes(vector, unit_bytes);
  }
  void separate_in_lanes(const Xbyak::Xmm& vector, int unit_bytes) const;
  void join_lanes(const Xbyak::Xmm& vector, int unit_bytes) const;

  // Calls `emit(i)` for each i below `count`, which is at least 1. If that is a register, the
  // kernel jumps over the code for those that it does not reach.
  template <class Emit>
  void for_each_below(const value& count, Emit emit) const {
    Xbyak::Label done;
    for (int i = 0; i < count.most(); ++i) {
      if (i > 0 && !count.is_constant()) {
        code().cmp(count.reg(), immediate(i));
        code().jbe(done, assembler::T_NEAR);
      }
      emit(i);
    }
    if (!count.is_constant()) code().L(done);
  }

 private:
  function& owner_;
  vector_backend& backend_;
  value count_;
};

}  // namespace tilepack::jit
