// Notes the loads and stores of a kernel as they are emitted, for `transform::inspect`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <tilepack/kernel_info.hpp>

#include "jit/emit/value.hpp"

namespace tilepack::jit {

enum class direction { load, store };

// Costs a branch for each note unless it was given somewhere to write.
class move_log {
 public:
  void write_to(std::vector<tile_moves>* tiles) { tiles_ = tiles; }
  void next_pass() { ++pass_; }

  // Moves outside a tile, which prepare its rows, are not noted.
  void begin_tile(const value& rows, const value& columns) {
    if (tiles_ != nullptr) find_tile(rows, columns);
  }
  void end_tile() { tile_ = nullptr; }

  // A run is the pieces since the last one ended.
  void piece(int bytes) {
    if (tile_ != nullptr) add_piece(bytes);
  }
  void end_run(direction way) {
    if (tile_ != nullptr) add_move(way, 0, 0, false);
  }
  void whole(direction way, int bytes) {
    piece(bytes);
    end_run(way);
  }
  void masked(direction way, std::uint32_t mask, int element_bytes, bool varies) {
    if (tile_ != nullptr) add_move(way, mask, element_bytes, varies);
  }

 private:
  void find_tile(const value& rows, const value& columns);
  void add_piece(int bytes);
  void add_move(direction way, std::uint32_t mask, int element_bytes, bool varies);

  std::vector<tile_moves>* tiles_ = nullptr;
  tile_moves* tile_ = nullptr;
  int pass_ = 0;
  std::vector<int> pieces_;
};

}  // namespace tilepack::jit
