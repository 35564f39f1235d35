#include "jit/pack/row_preparation.hpp"

#include <algorithm>
#include <cstddef>

#include "jit/pack/block_values_reader.hpp"
#include "jit/pack/tile.hpp"
#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::jit {
namespace {

walked_buffers without_held_rows(walked_buffers buffers) {
  for (std::optional<walked_buffer>& buffer : buffers) {
    if (!buffer) continue;
    buffer->held_lines = {};
    buffer->held_values = {};
  }
  return buffers;
}

}  // namespace

// By loads: on Zen 3, prefetches of the same bytes saved a quarter as much time.
void fetch_gathered_rows(function& owner, const walked_buffers& buffers, const value& rows,
                         const value& panels, const value& columns) {
  assembler& code = owner.code();
  const walked_buffers unheld = without_held_rows(buffers);
  tile_buffer source(owner, unheld, packing::role::source);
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

held_rows::held_rows(function& owner, const packing::pass& nest, walked_buffers& buffers) {
  const auto holder = std::ranges::find_if(nest.levels, &packing::level::holds_rows);
  if (holder == nest.levels.end()) return;
  std::optional<walked_buffer>& source = buffers[packing::role::source];
  if (source && source->form.gathered_rows != 0 &&
      owner.free_generals() >= holder->step + tile_generals) {
    for (dim row = 0; row < holder->step; ++row) lines_.push_back(owner.new_general());
    source->held_lines = lines_;
  }
  std::optional<walked_buffer>& scales = buffers[packing::role::scales];
  if (!scales) return;
  const tile_buffer values(owner, buffers, packing::role::scales);
  if (values.varies_with_columns() || !values.varies_with_rows()) return;
  for (dim row = 0; row < holder->step; ++row) scales_.push_back(owner.new_vector());
  scales->held_values = scales_;
}

void hold_rows(function& owner, vector_backend& backend, const walked_buffers& buffers, dim rows) {
  const walked_buffers unheld = without_held_rows(buffers);
  const auto lines = tile_buffer(owner, buffers, packing::role::source).held_lines();
  const tile_buffer source(owner, unheld, packing::role::source);
  for (int row = 0; row < rows && !lines.empty(); ++row) {
    source.find_gathered(lines[static_cast<std::size_t>(row)], row);
  }
  if (!buffers[packing::role::scales]) return;
  const auto held = tile_buffer(owner, buffers, packing::role::scales).held_values();
  const tile_columns widest(owner, backend, backend.vector_bytes() / word_bytes);
  block_values_reader scales(widest, unheld, packing::role::scales);
  for (int row = 0; row < rows && !held.empty(); ++row) {
    widest.shift(held[static_cast<std::size_t>(row)], scales.of_row(row), 0);
  }
}

}  // namespace tilepack::jit
