#include "jit/pack/tile.hpp"

#include <algorithm>
#include <cstddef>

#include "jit/emit/lane_shuffles.hpp"

namespace tilepack::jit {
namespace {

constexpr int group_bytes = layout::group_bytes;
constexpr int groups_in_lane = lane_bytes / group_bytes;

}  // namespace

tile_emitter::tile_emitter(function& owner, vector_backend& backend,
                           const plan::kernel_family& family, plan::route taken)
    : owner_(owner),
      backend_(backend),
      taken_(taken),
      order_(family.order),
      element_bytes_(to_int32(family.element_bytes)),
      k_group_(to_int32(family.k_group())) {
  if (family.sums != plan::summed::nothing) sums_.emplace(owner, backend, family.sums);
}

// Calls `emit(i)` for each i with i * step below `count`, which is at least 1.
template <class Emit>
void tile_emitter::for_each_below(const value& count, int step, Emit emit) {
  assembler& code = owner_.code();
  Xbyak::Label done;
  for (int i = 0; dim{i} * step < count.most(); ++i) {
    if (i > 0 && !count.is_constant()) {
      code.cmp(count.reg(), immediate(dim{i} * step));
      code.jbe(done, assembler::T_NEAR);
    }
    emit(i);
  }
  if (!count.is_constant()) code.L(done);
}

void tile_emitter::emit(tile& t) {
  if (taken_ == plan::route::zeros) return emit_zeros(t);
  if (order_ == source_order::k_by_n) return emit_interleaved(t);
  emit_transposed(t);
}

void tile_emitter::emit_zeros(tile& t) {
  const vector_register zeros = owner_.new_vector();
  owner_.code().vpxor(zeros, zeros, zeros);
  store(t.dst.at(0), zeros, backend_.leading(t.columns, group_bytes));
}

// One group of source rows becomes one run of the destination.
void tile_emitter::emit_interleaved(tile& t) {
  const int columns = to_int32(t.columns.most());
  const int registers = backend_.registers_for_rows(k_group_, t.columns);
  vector_list rows =
      load(t, t.rows, t.columns, {registers, backend_.vector_bytes() * registers / k_group_});
  const vector_list groups = backend_.interleave(std::move(rows), k_group_, columns);

  const int columns_each = columns / static_cast<int>(groups.size());
  const vector_part part =
      backend_.leading(groups.size() == 1 ? t.columns : columns_each, group_bytes);
  int offset_bytes = 0;
  for (const vector_register& vector : groups) {
    store(t.dst.at(0, offset_bytes), vector, part);
    sum(t, {&vector, 1}, offset_bytes, part);
    offset_bytes += part.bytes;
  }
}

// Whatever the type, a group is 32 bits, so each lane transposes 4 columns of 4 groups.
void tile_emitter::emit_transposed(tile& t) {
  vector_list columns = load(t, t.columns, t.rows, {groups_in_lane, lane_bytes});
  const vector_list groups = interleave_in_lanes(
      owner_, std::move(columns), group_bytes, vector_bytes_for(t.columns.most() * group_bytes),
      to_int32((t.rows.most() + k_group_ - 1) / k_group_));

  const vector_part part = backend_.leading(t.columns, group_bytes);
  for_each_below(t.rows, k_group_, [&](int group) {
    store(t.dst.at(group), groups[static_cast<std::size_t>(group)], part);
  });
  // Groups past a run-time count of rows were loaded as zeros.
  sum(t, groups, 0, part);
}

// A constant number of lines leaves zeros in the place of the missing ones.
vector_list tile_emitter::load(tile& t, const value& lines, const value& line_length,
                               arrangement placed) {
  vector_list loaded;
  for (int i = 0; i < placed.registers; ++i) {
    const vector_register& vector = loaded.emplace_back(owner_.new_vector());
    if (i >= lines.most()) owner_.code().vpxor(vector, vector, vector);
  }
  const vector_part part = backend_.leading(line_length, element_bytes_);
  for_each_below(lines, 1, [&](int line) {
    const vector_register& vector = loaded[static_cast<std::size_t>(line % placed.registers)];
    const int slot = line / placed.registers;
    const Xbyak::RegExp from = t.src.at(line);
    if (slot == 0) {
      backend_.load(vector, from, part);
    } else if (!part.mask && part.bytes == placed.slot_bytes) {
      backend_.insert(vector, owner_.code().ptr[from], slot, placed.slot_bytes);
    } else {
      // Load first: an insert reads all of its memory operand.
      const vector_register partial = owner_.new_vector();
      backend_.load(partial, from, part);
      backend_.insert(vector, sized(partial, placed.slot_bytes), slot, placed.slot_bytes);
    }
  });
  return loaded;
}

void tile_emitter::store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector,
                         const vector_part& part) {
  if (taken_ == plan::route::streamed && !part.mask && part.bytes >= lane_bytes) {
    owner_.code().vmovntdq(owner_.code().ptr[to], sized(vector, part.bytes));
  } else {
    backend_.store(to, vector, part);
  }
}

void tile_emitter::sum(tile& t, std::span<const vector_register> groups, int offset_bytes,
                       const vector_part& part) const {
  if (sums_ && t.sums) sums_->add(groups, t.sums->at(0, offset_bytes), part);
}

}  // namespace tilepack::jit
