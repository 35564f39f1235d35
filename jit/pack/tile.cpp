#include "jit/pack/tile.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "jit/emit/lane_shuffles.hpp"
#include "jit/pack/column_order.hpp"
#include "jit/pack/column_sums.hpp"
#include "jit/pack/conversion.hpp"
#include "jit/pack/word_reader.hpp"
#include "jit/pack/word_writer.hpp"

namespace tilepack::jit {
namespace {

class tile {
 public:
  tile(const packing::pass& nest, const walked_buffers& buffers, const value& rows,
       const tile_columns& columns)
      : key_(nest.key),
        buffers_(buffers),
        rows_(rows),
        columns_(columns),
        backend_(columns.backend()),
        src_(columns.owner(), buffers, packing::role::source),
        dst_(columns.owner(), buffers, packing::role::destination),
        reader_(columns, src_),
        writer_(columns, dst_, rows, nest) {}

  // The general way, which any layout and stage can take. The others are shortcuts.
  void through_words() {
    const int rows = to_int32(rows_.most());
    column_sums_stage sums(columns_, key_);
    conversion_stage conversion(columns_, key_, buffers_, rows, [&](word packed) {
      if (key_.has(packing::role::sums)) sums.add(packed.bits);
      writer_.write(std::move(packed));
    });
    for (int row = 0; row < rows;) {
      const value rows_left = rows_.is_constant() ? value(rows - row) : rows_;
      for (word& loaded : reader_.read(row, rows_left, conversion.takes_halves())) {
        row += loaded.rows;
        conversion.convert(std::move(loaded));
      }
    }
    finish_sums(sums, 0);
  }

  // Each group of source rows becomes one run of the destination, a slice of columns a vector.
  void interleave() {
    const int group = to_int32(dst_.form().group);
    const int rows = to_int32(rows_.most());
    const int slice_bytes = src_.form().bits() == 4 ? 2 * lane_bytes : backend_.vector_bytes();
    const int slice_columns = std::min(columns_.most(), slice_bytes / word_bytes);
    const tile_columns slice(columns_.owner(), backend_,
                             slice_columns == columns_.most() ? columns_.count() : slice_columns);
    std::vector<column_sums_stage> sums;
    for (int row = 0; row < rows; row += group) {
      const int group_rows = std::min(group, rows - row);
      const vector_list words = load_interleaved(row, group_rows, group);
      for (std::size_t i = 0; i < words.size(); ++i) {
        if (flips()) flip_signs(slice, words[i], group_rows);
        if (dst_.form().high_nibble_first) slice.swap_nibbles(words[i]);
        writer_.store(dst_.at(row, static_cast<int>(i) * slice_columns), words[i],
                      backend_.leading(slice.count(), word_bytes));
        if (!key_.has(packing::role::sums)) continue;
        (row == 0 ? sums.emplace_back(slice, key_) : sums[i]).add(words[i]);
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      finish_sums(sums[i], static_cast<int>(i) * slice_columns);
  }

  // Each lane transposes 8 columns of 8 groups. Words serve the tails, in less code.
  void transpose() {
    constexpr int group_bytes = 2;
    constexpr int in_lane = lane_bytes / group_bytes;
    if (columns_.most() <= in_lane) return through_words();
    const int group = to_int32(dst_.form().group);
    const vector_list lines = interleave_in_lanes(
        columns_.owner(),
        reader_.load_lines(columns_.count(), rows_, 0, true, {in_lane, lane_bytes}), group_bytes,
        2 * lane_bytes, (to_int32(rows_.most()) + group - 1) / group);
    src_.forget();
    const vector_part part = backend_.leading(columns_.count(), group_bytes);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      writer_.store(dst_.at(static_cast<int>(i) * group, 0), lines[i], part);
    }
  }

  // A whole line if both sides lie across their columns, and else a run of each column.
  void copy() {
    const packing::buffer_form& dst = dst_.form();
    const bool is_line = dst.lies_across();
    const vector_part part =
        is_line ? backend_.leading(columns_.count(), to_int32(dst.group_bits() / 8))
                : backend_.leading(rows_, dst.bits() / 8);
    columns_.for_each_below(is_line ? 1 : columns_.count(), [&](int column) {
      const vector_register moved = columns_.owner().new_vector();
      backend_.load(moved, src_.at(0, column), part);
      if (flips())
        flip_signs({columns_.owner(), backend_, vector_bytes_for(part.bytes) / word_bytes}, moved,
                   word_bytes);
      writer_.store(dst_.at(0, column), moved, part);
    });
  }

  // A group at a time. A core makes two such stores in the time of one from a vector.
  void copy_column() {
    assembler& code = columns_.code();
    const general_register word = columns_.owner().new_general();
    for (int row = 0; row < rows_.most(); row += to_int32(dst_.form().group)) {
      code.mov(word.cvt32(), code.dword[src_.at(row, 0)]);
      code.mov(code.dword[dst_.at(row, 0)], word.cvt32());
    }
    backend_.log().whole(direction::load, word_bytes);
    backend_.log().whole(direction::store, word_bytes);
  }

  void order(int runs) { order_columns(columns_, runs, src_, dst_, writer_); }

 private:
  bool flips() const { return key_.converts == packing::conversion::sign_flip; }

  vector_list load_interleaved(int first_row, int rows, int group) {
    if (src_.form().bits() == 4) return reader_.read_nibble_rows(first_row);
    if (!key_.shuffles_are_cheap) {
      vector_list words = backend_.load_interleaved(
          rows, group, columns_.most(), [&](int row) { return src_.at(first_row + row, 0); });
      if (words.size() != 0) return words;
    }
    const int registers = backend_.registers_for_rows(group, columns_.count());
    const arrangement placed{registers, columns_.vector_bytes() * registers / group};
    return backend_.interleave(reader_.load_lines(rows, columns_.count(), first_row, false, placed),
                               group, columns_.most());
  }

  void finish_sums(column_sums_stage& sums, int column) const {
    if (!key_.has(packing::role::sums)) return;
    sums.finish(tile_buffer(columns_.owner(), buffers_, packing::role::sums).at(0, column));
  }

  const packing::kernel_key& key_;
  const walked_buffers& buffers_;
  const value& rows_;
  const tile_columns& columns_;
  vector_backend& backend_;
  tile_buffer src_;
  tile_buffer dst_;
  word_reader reader_;
  word_writer writer_;
};

}  // namespace

void emit_tile(const packing::pass& nest, const walked_buffers& buffers, const value& rows,
               const tile_columns& columns) {
  switch (nest.tile) {
    case packing::tile_kind::zeros: {
      tile_buffer dst(columns.owner(), buffers, packing::role::destination);
      return word_writer(columns, dst, rows, nest).write_zeros();
    }
    case packing::tile_kind::order:
      return tile(nest, buffers, rows, columns).order(to_int32(nest.column_interleave));
    case packing::tile_kind::copy:
      if (nest.taken == packing::route::one_column)
        return tile(nest, buffers, rows, columns).copy_column();
      return tile(nest, buffers, rows, columns).copy();
    case packing::tile_kind::interleave:
      return tile(nest, buffers, rows, columns).interleave();
    case packing::tile_kind::transpose:
      return tile(nest, buffers, rows, columns).transpose();
    case packing::tile_kind::words:
      return tile(nest, buffers, rows, columns).through_words();
  }
}

}  // namespace tilepack::jit
