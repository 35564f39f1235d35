#include "jit/pack/row_preparation.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "jit/pack/block_values_reader.hpp"
#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::jit {

// By loads: on Zen 3, prefetches of the same bytes saved a quarter as much time.
void fetch_gathered_rows(function& owner, const walked_buffers& buffers, const value& rows,
                         const value& panels, const value& columns) {
  assembler& code = owner.code();
  tile_buffer source(owner, buffers, packing::role::source);
  const general_register fetched_bytes = owner.new_general();
  const general_register left = owner.new_general();
  set_to(code, fetched_bytes, panels);
  set_to(code, left, columns);
  code.imul(fetched_bytes, left);
  code.imul(fetched_bytes, fetched_bytes, source.form().bits() / 8);
  set_to(code, left, packing::fetched_row_bytes);
  code.cmp(left, fetched_bytes);
  code.cmovb(fetched_bytes, left);

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a gathered source has indices
  const walked_buffer& indices = *buffers[packing::role::indices];
  const dim first_index = indices.position->save();
  const general_register row = owner.new_general();
  set_to(code, left, rows);
  const Xbyak::Label again = code.L();
  code.lea(row, code.ptr[source.at(0, 0)]);
  code.cmp(code.byte[row], 0);
  code.cmp(code.byte[row + fetched_bytes - 1], 0);
  code.add(indices.position->base(), immediate(indices.form.units(indices.form.step)));
  code.dec(left);
  code.jnz(again);
  indices.position->restore(first_index);
}

std::vector<vector_register> registers_for_scales(function& owner, const packing::pass& nest,
                                                  const walked_buffers& buffers) {
  std::vector<vector_register> held;
  const auto holder = std::ranges::find_if(nest.levels, &packing::level::holds_scales);
  if (holder == nest.levels.end()) return held;
  const tile_buffer values(owner, buffers, packing::role::scales);
  if (values.varies_with_columns() || !values.varies_with_rows()) return held;
  for (dim row = 0; row < holder->step; ++row) held.push_back(owner.new_vector());
  return held;
}

void hold_scales(function& owner, vector_backend& backend, walked_buffers buffers, dim rows) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a level that holds scales has them
  const auto held = std::exchange(buffers[packing::role::scales]->held_values, {});
  const tile_columns widest(owner, backend, backend.vector_bytes() / word_bytes);
  block_values_reader scales(widest, buffers, packing::role::scales);
  for (int row = 0; row < rows && !held.empty(); ++row) {
    widest.shift(held[static_cast<std::size_t>(row)], scales.of_row(row), 0);
  }
}

}  // namespace tilepack::jit
