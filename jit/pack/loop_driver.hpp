// The one loop nest of every packing kernel. It walks a pass's levels and emits a tile inside.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "jit/emit/vector_backend.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/pack/plan/pack_plan.hpp"

namespace tilepack::jit {

// One value for each `packing::axis`.
struct axis_values {
  std::array<value, 4> values;

  const value& operator[](packing::axis along) const {
    return values.at(static_cast<std::size_t>(along));
  }
  axis_values with(packing::axis along, const value& replacement) const {
    axis_values changed = *this;
    changed.values.at(static_cast<std::size_t>(along)) = replacement;
    return changed;
  }
};

class loop_driver {
 public:
  loop_driver(function& owner, vector_backend& backend, const packing::pass& nest,
              const walked_buffers& buffers)
      : owner_(owner), backend_(backend), nest_(nest), buffers_(buffers) {}

  // Covers `extent`, and leaves every cursor where it was.
  void walk(std::span<const packing::level> levels, const axis_values& extent);

 private:
  // Emits the inner levels for a part of the current axis.
  using inner_levels = std::function<void(const value& part)>;

  // One level, and how many more need a counter inside it.
  struct loop_at_hand : packing::level {
    int levels_inside;
    value columns;  // that it covers
  };

  void begin_step(const packing::level& loop, const value& part, const axis_values& extent);
  void walk_staged(std::span<const packing::level> levels, const axis_values& extent);
  void emit_innermost(const value& rows, const value& columns);

  // Returns how far it moved the cursors.
  dim walk_constant(const loop_at_hand& loop, dim extent, const inner_levels& inner);
  void walk_run_time(const loop_at_hand& loop, const value& extent, const inner_levels& inner);
  void walk_shared(const loop_at_hand& loop, const value& extent, const inner_levels& inner);
  void walk_halves(const packing::level& loop, const Xbyak::Operand& left, dim most,
                   const value& ragged, const inner_levels& inner);

  void take(const packing::level& loop, dim count, const inner_levels& inner);
  void advance(const packing::level& loop, dim count);

  // For code that runs any number of times, so that every path agrees on the displacements.
  template <class Emit>
  void settled(Emit emit);

  function& owner_;
  vector_backend& backend_;
  const packing::pass& nest_;
  const walked_buffers& buffers_;
};

}  // namespace tilepack::jit
