#include "jit/pack/word_reader.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "jit/emit/lane_shuffles.hpp"

namespace tilepack::jit {
namespace {

constexpr int nibbles_in_word = word_bits / 4;
constexpr int ymm_bytes = 2 * lane_bytes;
constexpr int ymm_words = 2 * words_in_lane;

}  // namespace

std::vector<word> word_reader::read(int first_row, const value& rows_left, bool may_give_halves) {
  std::vector<word> words;
  if (form_.lies_across()) {
    if (may_give_halves && form_.group == 1) {
      // Bytes take a few more steps to become f16, which two rows can share.
      const int rows = form_.bits() == 8 && rows_left.most() > 1 ? 2 : 1;
      words.push_back({read_halves(first_row, rows), first_row, rows, true});
    } else if (form_.group_bits() == 4 && rows_left.is(nibbles_in_word)) {
      vector_list slices = read_nibble_rows(first_row);
      if (slices.size() > 1)
        columns_.backend().insert(slices[0], sized(slices[1], 2 * lane_bytes), 1, 2 * lane_bytes);
      words.push_back({std::move(slices[0]), first_row, nibbles_in_word});
    } else {
      words.push_back({read_across(first_row), first_row, to_int32(form_.group)});
    }
    return words;
  }
  const dim in_lane = 8 * lane_bytes / form_.bits();
  const bool fills_two_lanes = rows_left.is_constant() && rows_left.most() >= 2 * in_lane &&
                               form_.bits() >= 8 &&
                               (columns_.count().is(ymm_words) || columns_.most() > ymm_words);
  const dim in_column = fills_two_lanes ? 2 * in_lane : in_lane;
  const dim most = form_.lines_are_columns ? in_column : std::min(in_lane, form_.group);
  const value rows = rows_left.most() <= most ? rows_left : value(most);
  const int end = first_row + to_int32(rows.most());
  const int rows_each = word_bits / form_.bits();
  for (vector_register& bits : read_along(first_row, rows)) {
    if (form_.high_nibble_first) columns_.swap_nibbles(bits);
    words.push_back({std::move(bits), first_row, std::min(rows_each, end - first_row)});
    first_row += rows_each;
  }
  buffer_.forget();
  return words;
}

// One line, with each column's group widened to a word.
vector_register word_reader::read_across(int row) {
  assembler& code = columns_.code();
  vector_register loaded = columns_.owner().new_vector();
  const Xbyak::Xmm all = columns_.all(loaded);
  const Xbyak::Xmm lane = sized(loaded, lane_bytes);
  const Xbyak::RegExp from = buffer_.at(row, 0);
  if (form_.group_bits() == 4) {
    load_nibbles(loaded, from, columns_.most());
    code.vpunpcklbw(lane, lane, lane);
    code.vpmovzxbd(all, lane);
    vector_constant shifts{};
    for (std::size_t column = 0; column < shifts.size() / word_bytes; ++column) {
      const bool is_high = (column % 2 == 0) == form_.high_nibble_first;
      shifts.at(column * word_bytes) = is_high ? 4 : 0;
    }
    code.vpsrlvd(all, all, columns_.backend().constant(shifts));
    columns_.keep(loaded, loaded, 0xF);
    return loaded;
  }

  const int group_bytes = to_int32(form_.group_bits() / 8);
  const auto widen = [&](const Xbyak::Operand& narrow) {
    if (group_bytes == 1) code.vpmovzxbd(all, narrow);
    if (group_bytes == 2) code.vpmovzxwd(all, narrow);
  };
  const auto load = [&](const Xbyak::RegExp& address) {
    if (group_bytes < word_bytes && columns_.count().is(columns_.vector_bytes() / word_bytes)) {
      columns_.backend().log().whole(direction::load, columns_.most() * group_bytes);
      return widen(code.ptr[address]);
    }
    columns_.backend().load(loaded, address,
                            columns_.backend().leading(columns_.count(), group_bytes));
    widen(sized(loaded, columns_.vector_bytes() * group_bytes / word_bytes));
  };
  if (form_.in_nibbles) {
    // Groups of two or more start on a byte.
    const general_register byte = columns_.owner().new_general();
    code.lea(byte, code.ptr[from]);
    code.shr(byte, 1);
    load(byte);
  } else {
    load(from);
  }
  if (form_.high_nibble_first) columns_.swap_nibbles(loaded);
  return loaded;
}

vector_register word_reader::read_halves(int first_row, int rows) {
  assembler& code = columns_.code();
  vector_backend& backend = columns_.backend();
  const auto load = [&](int row) {
    vector_register line = columns_.owner().new_vector();
    const Xbyak::RegExp from = buffer_.at(row, 0);
    backend.load(line, from, backend.leading(columns_.count(), form_.bits() / 8));
    return line;
  };
  vector_register loaded = load(first_row);
  if (form_.bits() == 16) return loaded;
  const int row_bytes = columns_.vector_bytes() / word_bytes;
  if (rows == 2) {
    const vector_register second = load(first_row + 1);
    if (row_bytes == 4) code.vpunpckldq(loaded, loaded, second);
    if (row_bytes == 8) code.vpunpcklqdq(loaded, loaded, second);
    if (row_bytes == lane_bytes) backend.insert(loaded, second, 1, lane_bytes);
  }
  code.vpmovsxbw(sized(loaded, 2 * rows * row_bytes), sized(loaded, rows * row_bytes));
  return loaded;
}

// Rows four apart share a vector. Neighbouring rows trade nibbles, which leaves one with the even
// columns of both and the other with the odd ones; from there on only bytes move.
vector_list word_reader::read_nibble_rows(int first_row) {
  function& owner = columns_.owner();
  assembler& code = owner.code();
  const tile_columns ymm(owner, columns_.backend(), ymm_words);
  vector_list rows =
      load_lines(nibbles_in_word, columns_.count(), first_row, false, {4, lane_bytes});
  for (std::size_t low = 0; low < rows.size(); low += 2) {
    const vector_register traded = owner.new_vector();
    const Xbyak::Xmm high = ymm.all(rows[low + 1]);
    ymm.shift(traded, rows[low], -4);
    code.vxorps(ymm.all(traded), ymm.all(traded), high);
    ymm.keep(traded, traded, 0x0F0F0F0F);
    code.vxorps(high, high, ymm.all(traded));
    ymm.shift(traded, traded, 4);
    code.vxorps(ymm.all(rows[low]), ymm.all(rows[low]), ymm.all(traded));
  }
  vector_list by_column;
  const std::size_t even = form_.high_nibble_first ? 1 : 0;
  for (const std::size_t i : {even, even + 2, 1 - even, 3 - even}) {
    by_column.emplace_back(std::move(rows[i]));
  }
  vector_list words = interleave_in_lanes(owner, std::move(by_column), 1, ymm.vector_bytes(),
                                          (columns_.most() + ymm_words - 1) / ymm_words);
  // Each column has its first half in the low lane, and its second in the high one.
  vector_constant zipped{};
  for (std::size_t i = 0; i < zipped.size(); ++i) {
    zipped.at(i) = static_cast<std::uint8_t>(i % lane_bytes / 4 * 2 + i / 2 % 2 * 8 + i % 2);
  }
  for (const vector_register& halves : words) {
    ymm.join_lanes(halves, 2);
    code.vpshufb(ymm.all(halves), ymm.all(halves), columns_.backend().constant(zipped));
  }
  return words;
}

// Whatever the type, each lane transposes 4 columns of 4 words.
vector_list word_reader::read_along(int first_row, const value& rows) {
  const dim run_bits = rows.most() * form_.bits();
  if (run_bits > 8 * dim{lane_bytes}) {
    return columns_.most() > ymm_words ? read_two_lanes_of_sixteen(first_row)
                                       : read_two_lanes(first_row);
  }
  return interleave_in_lanes(
      columns_.owner(),
      load_lines(columns_.count(), rows, first_row, true, {words_in_lane, lane_bytes}), word_bytes,
      columns_.vector_bytes(), to_int32((run_bits + word_bits - 1) / word_bits));
}

// Eight columns of eight words. Columns four apart trade lanes, and then each lane is transposed.
vector_list word_reader::read_two_lanes(int first_row) {
  constexpr std::uint8_t high_then_low_lane = 0x21;
  constexpr std::uint8_t high_lane_of_second = 0xF0;
  function& owner = columns_.owner();
  assembler& code = owner.code();
  const auto ymm = [](const Xbyak::Xmm& vector) { return Xbyak::Ymm(vector.getIdx()); };
  vector_list low;
  vector_list high;
  for (int column = 0; column < 2 * words_in_lane; ++column) {
    vector_list& half = column < words_in_lane ? low : high;
    code.vmovups(ymm(half.emplace_back(owner.new_vector())),
                 code.ptr[buffer_.at(first_row, column)]);
  }
  columns_.backend().log().whole(direction::load, 2 * lane_bytes);
  // One permute and two blends, since only one port crosses lanes and any can blend.
  for (std::size_t i = 0; i < low.size(); ++i) {
    const vector_register traded = owner.new_vector();
    code.vperm2i128(ymm(traded), ymm(low[i]), ymm(high[i]), high_then_low_lane);
    code.vpblendd(ymm(low[i]), ymm(low[i]), ymm(traded), high_lane_of_second);
    code.vpblendd(ymm(high[i]), ymm(traded), ymm(high[i]), high_lane_of_second);
  }
  const auto transposed = [&](vector_list& lanes) {
    return interleave_in_lanes(owner, std::move(lanes), word_bytes, 2 * lane_bytes, words_in_lane);
  };
  vector_list words = transposed(low);
  for (vector_register& later : transposed(high)) words.emplace_back(std::move(later));
  return words;
}

// Columns four apart share a vector. Each lane is transposed, and then the lanes are sorted.
vector_list word_reader::read_two_lanes_of_sixteen(int first_row) {
  constexpr std::uint8_t even_lanes = 0x88;
  constexpr std::uint8_t odd_lanes = 0xDD;
  function& owner = columns_.owner();
  assembler& code = owner.code();
  std::array<vector_list, 2> eights;
  for (vector_list& vectors : eights) {
    while (vectors.size() < words_in_lane) vectors.emplace_back(owner.new_vector());
  }
  columns_.for_each_below(columns_.count(), [&](int column) {
    const auto place = static_cast<std::size_t>(column);
    const vector_register& vector = eights.at(place / ymm_words)[place % words_in_lane];
    const Xbyak::Address from = code.ptr[buffer_.at(first_row, column)];
    if (place % ymm_words < words_in_lane) return code.vmovups(sized(vector, ymm_bytes), from);
    columns_.backend().insert(vector, from, 1, ymm_bytes);
  });
  columns_.backend().log().whole(direction::load, ymm_bytes);

  const auto transposed = [&](vector_list& lanes) {
    return interleave_in_lanes(owner, std::move(lanes), word_bytes, 2 * ymm_bytes, words_in_lane);
  };
  vector_list left = transposed(eights[0]);
  const vector_list right = transposed(eights[1]);
  const auto zmm = [](const Xbyak::Xmm& vector) { return Xbyak::Zmm(vector.getIdx()); };
  vector_list words;
  for (std::size_t i = 0; i < left.size(); ++i) {
    code.vshufi32x4(zmm(words.emplace_back(owner.new_vector())), zmm(left[i]), zmm(right[i]),
                    even_lanes);
  }
  for (std::size_t i = 0; i < left.size(); ++i) {
    const Xbyak::Zmm later = zmm(words.emplace_back(std::move(left[i])));
    code.vshufi32x4(later, later, zmm(right[i]), odd_lanes);
  }
  return words;
}

vector_list word_reader::load_lines(const value& lines, const value& length, int first_row,
                                    bool are_columns, arrangement placed) {
  function& owner = columns_.owner();
  vector_backend& backend = columns_.backend();
  vector_list loaded;
  for (int i = 0; i < placed.registers; ++i) {
    const vector_register& vector = loaded.emplace_back(owner.new_vector());
    if (i >= lines.most()) owner.code().vpxor(vector, vector, vector);
  }
  const bool has_nibbles = form_.bits() == 4;
  const vector_part part = has_nibbles ? vector_part{1, to_int32(length.most() / 2), std::nullopt}
                                       : backend.leading(length, form_.bits() / 8);
  const auto load = [&](const Xbyak::Xmm& vector, const Xbyak::RegExp& from) {
    has_nibbles ? load_nibbles(vector, from, to_int32(length.most()))
                : backend.load(vector, from, part);
  };
  const bool is_as_stored =
      !part.mask && !form_.in_nibbles && length.most() * form_.bits() % 8 == 0;
  const bool is_words_of_lane = length.is_constant() && !has_nibbles &&
                                part.bytes % word_bytes == 0 && placed.slot_bytes == lane_bytes;
  columns_.for_each_below(lines, [&](int line) {
    const vector_register& vector = loaded[static_cast<std::size_t>(line % placed.registers)];
    const int slot = line / placed.registers;
    const Xbyak::RegExp from =
        are_columns ? buffer_.at(first_row, line) : buffer_.at(first_row + line, 0);
    if (slot == 0) {
      load(vector, from);
    } else if (is_as_stored && part.bytes == placed.slot_bytes) {
      backend.insert(vector, owner.code().ptr[from], slot, placed.slot_bytes);
    } else if (!is_words_of_lane ||
               !backend.insert_words(vector, from, slot, part.bytes / word_bytes)) {
      // Load first: an insert reads all of its memory operand.
      const vector_register partial = owner.new_vector();
      load(partial, from);
      backend.insert(vector, sized(partial, placed.slot_bytes), slot, placed.slot_bytes);
    }
  });
  return loaded;
}

// Up to a lane of 4-bit elements, from the start of a byte on, and zeros after them.
void word_reader::load_nibbles(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int count) {
  function& owner = columns_.owner();
  assembler& code = owner.code();
  vector_backend& backend = columns_.backend();
  const tile_columns lane(owner, backend, words_in_lane);
  const std::uint32_t first_halves = form_.high_nibble_first ? 0xF0F0F0F0 : 0x0F0F0F0F;
  const int to_second_half = form_.high_nibble_first ? -4 : 4;
  if (form_.in_nibbles) {
    const general_register byte = owner.new_general();
    code.lea(byte, code.ptr[from]);
    code.shr(byte, 1);
    backend.load_pieces(vector, byte, (count + 1) / 2);
    // Vector instructions leave alone the carry, which says that it starts in mid-byte.
    Xbyak::Label aligned;
    code.jnc(aligned);
    lane.keep(vector, vector, ~first_halves);
    lane.shift(vector, vector, -to_second_half);
    if (count > 1) {
      const vector_register next = owner.new_vector();
      backend.load_pieces(next, moved(byte, 1), count / 2);
      lane.keep(next, next, first_halves);
      lane.shift(next, next, to_second_half);
      lane.merge(vector, next);
    }
    code.L(aligned);
  } else {
    backend.load_pieces(vector, from, (count + 1) / 2);
  }
  if (count % 2 == 0) return;
  vector_constant kept{};
  std::fill_n(kept.begin(), count / 2, 0xFF);
  kept.at(static_cast<std::size_t>(count / 2)) = static_cast<std::uint8_t>(first_halves);
  code.vandps(lane.all(vector), lane.all(vector), backend.constant(kept));
}

}  // namespace tilepack::jit
