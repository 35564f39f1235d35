#include "jit/emit/move_log.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tilepack::jit {
namespace {

auto key_of(const tile_moves& tile) {
  return std::tie(tile.pass, tile.rows, tile.columns, tile.rows_vary, tile.columns_vary);
}

auto key_of(const vector_move& move) {
  return std::tie(move.is_store, move.piece_bytes, move.mask, move.element_bytes, move.mask_varies);
}

template <class Entry>
Entry& find_or_add(std::vector<Entry>& entries, Entry wanted) {
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& each) {
    return key_of(each) == key_of(wanted);
  });
  return found != entries.end() ? *found : entries.emplace_back(std::move(wanted));
}

}  // namespace

void move_log::find_tile(const value& rows, const value& columns) {
  tile_ = &find_or_add(*tiles_, {pass_,
                                 to_int32(rows.most()),
                                 to_int32(columns.most()),
                                 !rows.is_constant(),
                                 !columns.is_constant(),
                                 {}});
}

void move_log::add_piece(int bytes) { pieces_.push_back(bytes); }

void move_log::add_move(direction way, std::uint32_t mask, int element_bytes, bool varies) {
  find_or_add(tile_->moves,
              {way == direction::store, std::exchange(pieces_, {}), mask, element_bytes, varies});
}

}  // namespace tilepack::jit
