// The one loop nest of every packing kernel. It walks a pass's levels and emits a tile inside.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "jit/emit/cursor.hpp"
#include "jit/pack/tile.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

// One value for each `plan::axis`.
struct axis_values {
  std::array<value, 3> values;

  const value& operator[](plan::axis along) const {
    return values.at(static_cast<std::size_t>(along));
  }
  axis_values with(plan::axis along, const value& replacement) const {
    axis_values changed = *this;
    changed.values.at(static_cast<std::size_t>(along)) = replacement;
    return changed;
  }
};

// The source, the destination or the column sums, as the loops move through it.
struct walked_buffer {
  cursor& position;
  axis_values stride_bytes;
  dim rows_per_stride;  // the destination's row stride is that of a whole group
  value line_bytes;

  dim strides_in(plan::axis along, dim count) const {
    return along == plan::axis::rows ? count / rows_per_stride : count;
  }
};

class loop_driver {
 public:
  // `buffers` are the source, the destination and, if the pass has them, the column sums.
  loop_driver(function& owner, tile_emitter& tiles, std::span<const walked_buffer> buffers,
              dim k_group)
      : owner_(owner), tiles_(tiles), buffers_(buffers), k_group_(k_group) {}

  // Covers `extent`, and leaves every cursor where it was.
  void walk(std::span<const plan::level> levels, const axis_values& extent);

 private:
  static constexpr std::size_t most_buffers = 3;

  // Emits the inner levels for a part of the current axis.
  using inner_levels = std::function<void(const value& part)>;

  // Returns how far it moved the cursors.
  dim walk_constant(const plan::level& loop, dim extent, const inner_levels& inner);
  void walk_run_time(const plan::level& loop, const value& extent, const inner_levels& inner);
  void walk_halves(const plan::level& loop, const Xbyak::Reg64& left, dim most,
                   const inner_levels& inner);

  void take(const plan::level& loop, dim count, const inner_levels& inner);
  dim smallest_half(plan::axis along) const { return along == plan::axis::rows ? k_group_ : 1; }

  // For code that runs any number of times, so that every path agrees on the displacements.
  template <class Emit>
  void settled(Emit emit);

  function& owner_;
  tile_emitter& tiles_;
  std::span<const walked_buffer> buffers_;
  dim k_group_;
};

}  // namespace tilepack::jit
