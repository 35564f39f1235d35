#include "jit/pack/loop_driver.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "jit/pack/prefetch.hpp"
#include "jit/pack/row_preparation.hpp"
#include "jit/pack/tile.hpp"
#include "src/core/cache_lines.hpp"

namespace tilepack::jit {
namespace {

// A loop's count: in a register if that leaves enough for what is inside, and else on the stack.
class counter {
 public:
  counter(function& owner, int levels_inside) : owner_(owner) {
    if (owner.free_generals() > tile_generals + levels_inside) {
      register_.emplace(owner.new_general());
    } else {
      slot_.emplace(owner.new_slot());
      in_frame_.emplace(
          Xbyak::util::qword[Xbyak::util::rbp + static_cast<std::size_t>(slot_->offset_bytes())]);
    }
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): it has the one or the other
  const Xbyak::Operand& place() const {
    return register_ ? static_cast<const Xbyak::Operand&>(*register_) : *in_frame_;
  }
  value up_to(dim most) const {
    return register_ ? value::in_register(*register_, most)
                     : value::in_memory(Xbyak::util::rbp, slot_->offset_bytes(), most);
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  void set(const value& count) const {
    assembler& code = owner_.code();
    if (count.is_constant()) {
      return register_ ? code.mov(register_->cvt32(), immediate(count.most()))
                       : code.mov(place(), immediate(count.most()));
    }
    count.with_operand([&](const Xbyak::Operand& from) {
      if (register_ || count.is_register()) return code.mov(place(), from);
      const general_register between = owner_.new_general();
      code.mov(between, from);
      code.mov(place(), between);
    });
  }

 private:
  function& owner_;
  std::optional<general_register> register_;
  std::optional<leased<frame_slot>> slot_;
  std::optional<Xbyak::Address> in_frame_;
};

// A buffer moves `times` by `stride` when a loop moves by some count.
struct movement {
  value stride;
  dim times;
};

movement movement_of(const walked_buffer& buffer, const packing::level& loop, dim count) {
  const packing::buffer_form& form = buffer.form;
  if (loop.along == packing::axis::bands) return {buffer.band, count};
  if (loop.along == packing::axis::panels) return {buffer.panel, count};
  if ((loop.along == packing::axis::columns) != form.lines_are_columns) {
    return {form.units(count * form.step), 1};
  }
  if (loop.along == packing::axis::columns) return {buffer.line_advance(), count};
  // A loop with shorter steps than a group stays inside one.
  if (loop.step < form.group) return {form.units(count), 1};
  return {buffer.line_advance(), count / form.group};
}

}  // namespace

template <class Emit>
void loop_driver::settled(Emit emit) {
  packing::for_each_role<dim> before{};
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (const auto& buffer = buffers_.at(i)) before.at(i) = buffer->position->displacement();
  }
  emit();
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (const auto& buffer = buffers_.at(i)) buffer->position->settle(before.at(i));
  }
}

void loop_driver::emit_innermost(const value& rows, const value& columns) {
  std::vector<general_register> held;
  const auto usable = [&](const value& extent) {
    if (extent.is_constant() || extent.is_register()) return extent;
    const general_register& reg = held.emplace_back(owner_.new_general());
    extent.with_operand([&](const Xbyak::Operand& from) { owner_.code().mov(reg, from); });
    return value::in_register(reg, extent.most());
  };
  const value tile_rows = usable(rows);
  backend_.log().begin_tile(rows, columns);
  emit_tile(nest_, buffers_, tile_rows, {owner_, backend_, usable(columns)});
  backend_.log().end_tile();
}

void loop_driver::begin_step(const packing::level& loop, const value& part,
                             const axis_values& extent) {
  if (loop.fetches_gathered_rows) {
    fetch_gathered_rows(owner_, buffers_, part, extent[packing::axis::panels],
                        extent[packing::axis::columns]);
  }
  if (loop.prefetched_lines != 0) prefetch(owner_, buffers_, loop.prefetched_lines);
  if (loop.holds_scales) hold_scales(owner_, backend_, buffers_, part.most());
}

// The inner levels take dense packed rows on the stack, which are copied there or from there.
// NOLINTNEXTLINE(misc-no-recursion): no other level of a nest stages
void loop_driver::walk_staged(std::span<const packing::level> levels, const axis_values& extent) {
  using namespace packing;
  assembler& code = owner_.code();
  const std::size_t side = nest_.key.packed_role();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every pass has a packed side
  const walked_buffer& packed = *buffers_.at(side);
  const dim line_bytes = extent[axis::columns].most() * packed.form.group_bits() / 8;
  const dim room_bytes =
      extent[axis::rows].most() / packed.form.group * line_bytes + cache_line_bytes;
  const Xbyak::Reg64& base = packed.position->base();
  const auto point_at_rows = [&](const Xbyak::Reg64& reg) {
    code.lea(reg, code.ptr[code.rsp + cache_line_bytes - 1]);
    code.and_(reg, immediate(-cache_line_bytes));
  };
  // NOLINTNEXTLINE(misc-no-recursion)
  const auto copy_rows = [&](dim runs) {
    const general_register rows = owner_.new_general();
    point_at_rows(rows);
    cursor position(owner_, rows);
    walked_buffers sides{walked_buffer{packed.form, &position, line_bytes, 0, 0}, packed};
    if (side == role::source) std::swap(sides[role::source], sides[role::destination]);
    pass ordering{nest_.taken, nest_.key, {}, tile_kind::order, {}, runs};
    ordering.levels = {{axis::rows, packed.form.group, remainder::none, 2}};
    if (!extent[axis::columns].is_constant())
      ordering.levels.push_back(
          {axis::columns, extent[axis::columns].most(), remainder::halved, 1, word_line_columns});
    loop_driver(owner_, backend_, ordering, sides).walk(ordering.levels, extent);
  };

  code.sub(code.rsp, immediate(room_bytes + dim{sizeof(void*)}));
  if (side == role::source) copy_rows(extent[axis::columns].most() / nest_.column_interleave);
  // Tiles have no register to spare, so the packed buffer lends its own.
  const Xbyak::Address lent = code.ptr[code.rsp + static_cast<std::size_t>(room_bytes)];
  code.mov(lent, base);
  point_at_rows(base);
  cursor on_stack(owner_, base);
  walked_buffers staged = buffers_;
  staged.at(side) = {packed.form, &on_stack, line_bytes, 0, 0};
  const pass staging{route::blocked, nest_.key, {}, nest_.tile, {}};
  loop_driver(owner_, backend_, staging, staged).walk(levels, extent);
  code.mov(base, lent);
  if (side == role::destination) copy_rows(nest_.column_interleave);
  code.add(code.rsp, immediate(room_bytes + dim{sizeof(void*)}));
}

// NOLINTNEXTLINE(misc-no-recursion): one call for each level
void loop_driver::walk(std::span<const packing::level> levels, const axis_values& extent) {
  if (levels.empty())
    return emit_innermost(extent[packing::axis::rows], extent[packing::axis::columns]);
  const loop_at_hand loop{levels.front(), static_cast<int>(levels.size()) - 1,
                          extent[packing::axis::columns]};
  const value& length = extent[loop.along];
  const inner_levels inner = [&](const value& part) {
    begin_step(loop, part, extent);
    if (loop.stages) return walk_staged(levels.subspan(1), extent.with(loop.along, part));
    walk(levels.subspan(1), extent.with(loop.along, part));
  };
  const bool hands_on =
      loop.rest == packing::remainder::peeled || loop.rest == packing::remainder::shared;
  if (length.is(loop.step) || (hands_on && length.most() < loop.step)) return inner(length);

  // After a constant number of steps a cursor steps back. Only the others are saved, since a `pop`
  // can wait for a streaming store whose address is the same modulo 4 KiB.
  packing::for_each_role<std::optional<dim>> saved;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const auto& buffer = buffers_.at(i);
    if (!buffer) continue;
    const value stride = movement_of(*buffer, loop, loop.step).stride;
    const bool folds = stride.is(0) || length.is_constant();
    if (!folds) saved.at(i) = buffer->position->save();
  }
  dim moved = 0;
  if (length.is_constant()) {
    moved = walk_constant(loop, length.most(), inner);
  } else if (loop.rest == packing::remainder::shared) {
    walk_shared(loop, length, inner);
  } else {
    walk_run_time(loop, length, inner);
  }
  for (std::size_t i = buffers_.size(); i-- > 0;) {
    const auto& buffer = buffers_.at(i);
    if (!buffer) continue;
    if (const std::optional<dim> displacement = saved.at(i)) {
      buffer->position->restore(*displacement);
    } else {
      const movement back = movement_of(*buffer, loop, moved);
      buffer->position->advance(back.stride, -back.times);
    }
  }
}

void loop_driver::advance(const packing::level& loop, dim count) {
  for (const auto& buffer : buffers_) {
    if (!buffer) continue;
    const movement on = movement_of(*buffer, loop, count);
    buffer->position->advance(on.stride, on.times);
  }
}

void loop_driver::take(const packing::level& loop, dim count, const inner_levels& inner) {
  inner(count);
  advance(loop, count);
}

dim loop_driver::walk_constant(const loop_at_hand& loop, dim extent, const inner_levels& inner) {
  assembler& code = owner_.code();
  const dim steps = extent / loop.step;
  if (steps <= loop.most_unrolled) {
    for (dim i = 0; i < steps; ++i) take(loop, loop.step, inner);
  } else {
    // Starting from zero keeps the displacements in the loop short.
    for (const auto& buffer : buffers_) {
      if (buffer) buffer->position->settle(0);
    }
    const counter left(owner_, loop.levels_inside);
    left.set(steps);
    const Xbyak::Label again = code.L();
    settled([&] { take(loop, loop.step, inner); });
    code.dec(left.place());
    code.jnz(again);
  }

  dim rest = extent % loop.step;
  if (loop.rest == packing::remainder::halved) {
    for (dim half = loop.step / 2; half >= loop.least_half; half /= 2) {
      if ((rest & half) != 0) take(loop, half, inner);
    }
    rest %= loop.least_half;
  }
  if (rest != 0) inner(rest);
  return extent - rest;
}

void loop_driver::walk_run_time(const loop_at_hand& loop, const value& extent,
                                const inner_levels& inner) {
  assembler& code = owner_.code();
  const counter left(owner_, loop.levels_inside);
  left.set(extent);

  if (extent.most() >= loop.step) {
    Xbyak::Label stepped;
    code.sub(left.place(), immediate(loop.step));
    code.jb(stepped, assembler::T_NEAR);
    const Xbyak::Label again = code.L();
    if (loop.prefetches_down)
      prefetch_down(owner_, buffers_, loop.step, left.place(), loop.columns);
    settled([&] { take(loop, loop.step, inner); });
    code.sub(left.place(), immediate(loop.step));
    code.jae(again);
    code.L(stepped);
    const bool is_whole = loop.step == loop.least_half && !loop.ragged;
    if (loop.step == 1 || loop.rest == packing::remainder::none || is_whole) return;
    code.add(left.place(), immediate(loop.step));
  } else {
    code.cmp(left.place(), 0);
  }

  Xbyak::Label done;
  const dim most_left = std::min(extent.most(), loop.step - 1);
  code.jz(done, assembler::T_NEAR);
  if (loop.rest == packing::remainder::halved) {
    walk_halves(loop, left.place(), most_left, left.up_to(loop.least_half - 1), inner);
  } else {
    settled([&] { inner(left.up_to(most_left)); });
  }
  code.L(done);
}

void loop_driver::walk_shared(const loop_at_hand& loop, const value& extent,
                              const inner_levels& inner) {
  assembler& code = owner_.code();
  const counter left(owner_, loop.levels_inside + 1);
  const counter part(owner_, loop.levels_inside);
  left.set(extent);
  const Xbyak::Label again = code.L();
  {
    const general_register least = owner_.new_general();
    code.mov(least.cvt32(), immediate(loop.step));
    code.cmp(left.place(), least);
    code.cmovb(least, left.place());
    part.set(value::in_register(least));
  }
  settled([&] {
    inner(part.up_to(loop.step));
    advance(loop, loop.step);
  });
  code.sub(left.place(), immediate(loop.step));
  code.ja(again);
}

// Each bit of `left` is a branch around a part of constant size. `ragged` names the same place.
void loop_driver::walk_halves(const packing::level& loop, const Xbyak::Operand& left, dim most,
                              const value& ragged, const inner_levels& inner) {
  assembler& code = owner_.code();
  const auto unless_zero_flag_is = [&](bool set, const auto& emit) {
    Xbyak::Label skip;
    set ? code.jz(skip, assembler::T_NEAR) : code.jnz(skip, assembler::T_NEAR);
    settled(emit);
    code.L(skip);
  };
  for (dim half = loop.step / 2; half >= loop.least_half; half /= 2) {
    if (half > most) continue;
    code.test(left, immediate(half));
    unless_zero_flag_is(true, [&] { take(loop, half, inner); });
  }
  if (!loop.ragged || loop.least_half == 1) return;
  // The rows that only begin a group go in one part, since they share their destination.
  code.and_(left, immediate(loop.least_half - 1));
  if (loop.masks_ragged) return unless_zero_flag_is(true, [&] { inner(ragged); });
  for (dim rows = 1; rows < loop.least_half; ++rows) {
    code.cmp(left, immediate(rows));
    unless_zero_flag_is(false, [&] { inner(rows); });
  }
}

}  // namespace tilepack::jit
