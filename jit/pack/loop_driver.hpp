// The one loop nest of every packing kernel. It walks a pass's levels and emits a tile inside.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "jit/emit/vector_backend.hpp"
#include "jit/pack/tile_buffer.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

// One value for each `plan::axis`.
struct axis_values {
  std::array<value, 4> values;

  const value& operator[](plan::axis along) const {
    return values.at(static_cast<std::size_t>(along));
  }
  axis_values with(plan::axis along, const value& replacement) const {
    axis_values changed = *this;
    changed.values.at(static_cast<std::size_t>(along)) = replacement;
    return changed;
  }
};

class loop_driver {
 public:
  loop_driver(function& owner, vector_backend& backend, const plan::pass& nest,
              const walked_buffers& buffers)
      : owner_(owner), backend_(backend), nest_(nest), buffers_(buffers) {}

  // Covers `extent`, and leaves every cursor where it was.
  void walk(std::span<const plan::level> levels, const axis_values& extent);

 private:
  // Emits the inner levels for a part of the current axis.
  using inner_levels = std::function<void(const value& part)>;

  // One level, and how many more need a counter inside it.
  struct loop_at_hand : plan::level {
    int levels_inside;
  };

  void begin_step(const plan::level& loop, const value& part, const axis_values& extent);
  void emit_innermost(const value& rows, const value& columns);

  // Returns how far it moved the cursors.
  dim walk_constant(const loop_at_hand& loop, dim extent, const inner_levels& inner);
  void walk_run_time(const loop_at_hand& loop, const value& extent, const inner_levels& inner);
  void walk_shared(const loop_at_hand& loop, const value& extent, const inner_levels& inner);
  void walk_halves(const plan::level& loop, const Xbyak::Operand& left, dim most,
                   const inner_levels& inner);

  void take(const plan::level& loop, dim count, const inner_levels& inner);
  void advance(const plan::level& loop, dim count);

  // For code that runs any number of times, so that every path agrees on the displacements.
  template <class Emit>
  void settled(Emit emit);

  function& owner_;
  vector_backend& backend_;
  const plan::pass& nest_;
  const walked_buffers& buffers_;
};

}  // namespace tilepack::jit
