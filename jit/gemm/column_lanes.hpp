// The columns that one vector of a tile holds, and exact moves of an element for each.
#pragma once

#include <optional>

#include "jit/gemm/product_function.hpp"

namespace tilepack::jit {

// Turns elements that lie side by side into an f32 or an s32 each.
void widen(const tile_columns& words, const Xbyak::Xmm& result, const Xbyak::Operand& elements,
           data_type type);

// AVX-512 masks the missing lanes. AVX2 has no safe masked moves, so it takes two pieces of a power
// of two, the first columns and the last. Where they overlap, two lanes compute the same.
class column_lanes {
 public:
  // At run time, `count` is from `piece` to twice that less one on AVX2.
  column_lanes(product_function& f, const value& count, int piece = 0);

  bool is_whole() const { return is_whole_; }

  // The elements lie side by side in the register. A load clears the rest of it.
  void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int element_bytes) const;
  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, int element_bytes) const;

  void load_widened(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, data_type type) const;

 private:
  template <class Move>
  void at_last_piece(const Xbyak::RegExp& first, int element_bytes, Move move) const;

  product_function& f_;
  bool is_whole_;
  std::optional<leased<Xbyak::Opmask>> mask_;
  int piece_;
  value last_piece_ = 0;  // its first column
  std::optional<general_register> last_piece_register_;
};

}  // namespace tilepack::jit
