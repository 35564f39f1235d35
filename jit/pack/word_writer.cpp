#include "jit/pack/word_writer.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "jit/emit/lane_shuffles.hpp"

namespace tilepack::jit {

void word_writer::store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector,
                        const vector_part& part) const {
  assembler& code = columns_.code();
  if (!streams_ || part.mask || part.bytes < lane_bytes) {
    return columns_.backend().store(to, vector, part);
  }
  const int piece_bytes = by_lanes_ ? lane_bytes : part.bytes;
  columns_.backend().log().whole(direction::store, piece_bytes);
  code.vmovntdq(code.ptr[to], sized(vector, piece_bytes));
  for (int first = piece_bytes; first < part.bytes; first += piece_bytes) {
    const vector_register piece = columns_.owner().new_vector();
    columns_.backend().extract(piece, vector, first, piece_bytes);
    code.vmovntdq(code.ptr[moved(to, first)], sized(piece, piece_bytes));
  }
}

void word_writer::write(word next) {
  if (form_.group_bits() == 4 && form_.lies_across()) return write_nibble_rows(next);
  if (form_.high_nibble_first) columns_.swap_nibbles(next.bits);
  if (form_.lies_across()) return write_across(next);
  if (fills_one_row_of_words()) return write_first_elements(next);

  const int end = next.first_row + next.rows;
  waiting_.push_back(std::move(next));
  const bool ends_line = !form_.lines_are_columns && end % form_.group == 0;
  if (ends_line || end == rows_.most() || waiting_.size() == words_in_lane) write_along();
}

void word_writer::write_zeros() {
  const vector_register zeros = columns_.owner().new_vector();
  columns_.code().vpxor(zeros, zeros, zeros);
  if (!form_.lies_across()) {
    return columns_.for_each_below(columns_.count(), [&](int column) {
      store_column(column, 0, to_int32(rows_.most()), zeros, 0);
    });
  }
  if (form_.group_bits() == 4) {
    return columns_.backend().store_pieces(buffer_.at(0, 0), zeros, 0, (columns_.most() + 1) / 2);
  }
  store(buffer_.at(0, 0), zeros,
        columns_.backend().leading(columns_.count(), to_int32(form_.group_bits() / 8)));
}

void word_writer::write_across(const word& next) {
  assembler& code = columns_.code();
  const int group_bytes = to_int32(form_.group_bits() / 8);
  const vector_part part = columns_.backend().leading(columns_.count(), group_bytes);
  if (group_bytes == word_bytes) {
    Xbyak::Label stored;
    const bool may_be_missing = !rows_.is_constant() && next.first_row > 0;
    if (may_be_missing) {
      code.cmp(rows_.reg(), immediate(next.first_row));
      code.jbe(stored, assembler::T_NEAR);
    }
    // If this word is jumped over then so are all later ones, which rely on its address.
    store(buffer_.at(next.first_row, 0), next.bits, part);
    if (may_be_missing) code.L(stored);
    return;
  }

  columns_.separate(next.bits, group_bytes);
  const int line_bytes = columns_.vector_bytes() / word_bytes * group_bytes;
  const int group = to_int32(form_.group);
  const vector_register line = columns_.owner().new_vector();
  for (int row = 0; row < next.rows; row += group) {
    if (row != 0) columns_.backend().extract(line, next.bits, row / group * line_bytes, line_bytes);
    store(buffer_.at(next.first_row + row, 0), row != 0 ? line : next.bits, part);
  }
}

bool word_writer::fills_one_row_of_words() const {
  return columns_.backend().has_masks() && form_.lines_are_columns && form_.gathered_rows == 0 &&
         buffer_.line().is(word_bytes) && rows_.is(1) && form_.bits() >= 8 &&
         form_.bits() < word_bits && columns_.count().is_constant() &&
         columns_.most() <= form_.bits();
}

// The mask skips the other rows of each group.
void word_writer::write_first_elements(const word& next) {
  const bool are_bytes = form_.bits() == 8;
  const int elements = columns_.most() * word_bits / form_.bits();
  const std::uint32_t firsts = (are_bytes ? 0x11111111U : 0x55555555U) >> (32 - elements);
  const Xbyak::Opmask& mask = columns_.owner().scratch_mask();
  columns_.owner().set_mask(mask, firsts);
  const Xbyak::Address to = columns_.code().ptr[buffer_.at(0, 0)] | mask;
  are_bytes ? columns_.code().vmovdqu8(to, columns_.all(next.bits))
            : columns_.code().vmovdqu16(to, columns_.all(next.bits));
  columns_.backend().log().masked(direction::store, firsts, form_.bits() / 8, false);
}

// Each row is a line of its own, with two columns in a byte.
void word_writer::write_nibble_rows(const word& next) {
  assembler& code = columns_.code();
  vector_backend& backend = columns_.backend();
  const tile_columns lane(columns_.owner(), backend, words_in_lane);
  columns_.separate(next.bits, 1);
  const int pair_bytes = columns_.vector_bytes() / word_bytes;  // of two rows
  const vector_register pair = columns_.owner().new_vector();
  const vector_register line = columns_.owner().new_vector();
  for (int row = 0; row < next.rows; ++row) {
    if (row >= 2 && row % 2 == 0)
      backend.extract(pair, next.bits, row / 2 * pair_bytes, pair_bytes);
    lane.shift(line, row >= 2 ? pair : next.bits, row % 2 == 0 ? 0 : -4);
    // A last column without a neighbour gets a zero for one.
    lane.keep(line, line, columns_.most() == 1 ? 0x0F : 0x0F0F0F0F);
    code.vpmaddubsw(line, line, lane.each(form_.high_nibble_first ? 0x01100110 : 0x10011001));
    code.vpackuswb(line, line, line);
    backend.store_pieces(buffer_.at(next.first_row + row, 0), line, 0, (columns_.most() + 1) / 2);
  }
}

// The inverse of the reader's transposition, and then a store for each column.
void word_writer::write_along() {
  const int first_row = waiting_.front().first_row;
  const int rows = waiting_.back().first_row + waiting_.back().rows - first_row;
  vector_list words;
  for (word& each : waiting_) words.emplace_back(std::move(each.bits));
  waiting_.clear();
  const bool fills_vectors = columns_.count().is(columns_.vector_bytes() / word_bytes);
  if (form_.has_wide_groups() && rows == form_.group && fills_vectors) {
    return write_wide_groups(first_row, std::move(words));
  }
  while (!std::has_single_bit(words.size())) words.emplace_back(columns_.owner().new_vector());

  const int column_bytes = static_cast<int>(words.size()) * word_bytes;
  const int columns_each = lane_bytes / column_bytes;  // in a lane of one vector
  const int wanted = (std::min(columns_.most(), words_in_lane) + columns_each - 1) / columns_each;
  const vector_list runs = interleave_in_lanes(columns_.owner(), std::move(words), word_bytes,
                                               columns_.vector_bytes(), wanted);
  const vector_register upper = columns_.owner().new_vector();
  columns_.for_each_below(columns_.count(), [&](int column) {
    const int lane = column / words_in_lane;
    const int in_lane = column % words_in_lane;
    const vector_register& run = runs[static_cast<std::size_t>(in_lane / columns_each)];
    if (lane != 0 && in_lane % columns_each == 0) {
      columns_.backend().extract(upper, run, lane * lane_bytes, lane_bytes);
    }
    store_column(column, first_row, rows, lane != 0 ? upper : run,
                 in_lane % columns_each * column_bytes);
  });
  buffer_.forget();
}

// Each lane first gets the columns that the same lane of the stored vectors will hold.
void word_writer::write_wide_groups(int first_row, vector_list words) {
  const int count = static_cast<int>(words.size());
  if (columns_.vector_bytes() > lane_bytes) {
    const int lanes = columns_.vector_bytes() / lane_bytes;
    const int run = words_in_lane / count;  // the columns in a stored lane
    vector_constant indices{};
    for (int i = 0; i < columns_.most(); ++i) {
      indices.at(static_cast<std::size_t>(i) * word_bytes) = static_cast<std::uint8_t>(
          (i % words_in_lane / run * lanes + i / words_in_lane) * run + i % run);
    }
    const auto wide = [&](const Xbyak::Xmm& named) {
      return as_wide(named, columns_.vector_bytes());
    };
    const vector_register order = columns_.owner().new_vector();
    columns_.code().vmovups(wide(order), columns_.backend().constant(indices));
    for (const vector_register& each : words)
      columns_.code().vpermd(wide(each), wide(order), wide(each));
  }
  int column = 0;
  for (const vector_register& groups : interleave_in_lanes(
           columns_.owner(), std::move(words), word_bytes, columns_.vector_bytes(), count)) {
    store(buffer_.at(first_row, column), groups,
          {word_bytes, columns_.vector_bytes(), std::nullopt});
    column += columns_.most() / count;
  }
}

void word_writer::store_column(int column, int first_row, int rows, const Xbyak::Xmm& lane,
                               int first_byte) {
  const int rows_each = form_.lines_are_columns ? rows : std::min(rows, to_int32(form_.group));
  for (int row = 0; row < rows; row += rows_each) {
    columns_.backend().store_pieces(buffer_.at(first_row + row, column), lane,
                                    first_byte + row * form_.bits() / 8,
                                    (rows_each * form_.bits() + 7) / 8);
  }
}

}  // namespace tilepack::jit
