#include "jit/pack/loop_driver.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

namespace tilepack::jit {

template <class Emit>
void loop_driver::settled(Emit emit) {
  std::array<dim, most_buffers> before{};
  for (std::size_t i = 0; i < buffers_.size(); ++i)
    before.at(i) = buffers_[i].position.displacement();
  emit();
  for (std::size_t i = 0; i < buffers_.size(); ++i) buffers_[i].position.settle(before.at(i));
}

// NOLINTNEXTLINE(misc-no-recursion): one call for each level
void loop_driver::walk(std::span<const plan::level> levels, const axis_values& extent) {
  if (levels.empty()) {
    tile innermost{extent[plan::axis::rows],
                   extent[plan::axis::columns],
                   {owner_, buffers_[0].position, buffers_[0].line_bytes},
                   {owner_, buffers_[1].position, buffers_[1].line_bytes}};
    if (buffers_.size() == most_buffers) {
      innermost.sums.emplace(owner_, buffers_[2].position, buffers_[2].line_bytes);
    }
    return tiles_.emit(innermost);
  }
  const plan::level& loop = levels.front();
  const value& length = extent[loop.along];
  const inner_levels inner = [&](const value& part) {
    walk(levels.subspan(1), extent.with(loop.along, part));
  };
  if (length.is(loop.step) || (loop.rest == plan::remainder::peeled && length.most() < loop.step)) {
    return inner(length);
  }

  // A cursor that moves a constant distance goes back for free; the others are saved.
  std::array<std::optional<dim>, most_buffers> saved;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const value& stride = buffers_[i].stride_bytes[loop.along];
    const bool folds = stride.is(0) || (stride.is_constant() && length.is_constant());
    if (!folds) saved.at(i) = buffers_[i].position.save();
  }
  dim moved = 0;
  if (length.is_constant()) {
    moved = walk_constant(loop, length.most(), inner);
  } else {
    walk_run_time(loop, length, inner);
  }
  for (std::size_t i = buffers_.size(); i-- > 0;) {
    const walked_buffer& buffer = buffers_[i];
    if (const std::optional<dim> displacement = saved.at(i)) {
      buffer.position.restore(*displacement);
    } else {
      buffer.position.advance(buffer.stride_bytes[loop.along],
                              -buffer.strides_in(loop.along, moved));
    }
  }
}

void loop_driver::take(const plan::level& loop, dim count, const inner_levels& inner) {
  inner(count);
  for (const walked_buffer& buffer : buffers_) {
    buffer.position.advance(buffer.stride_bytes[loop.along], buffer.strides_in(loop.along, count));
  }
}

dim loop_driver::walk_constant(const plan::level& loop, dim extent, const inner_levels& inner) {
  assembler& code = owner_.code();
  const dim steps = extent / loop.step;
  if (steps <= loop.most_unrolled) {
    for (dim i = 0; i < steps; ++i) take(loop, loop.step, inner);
  } else {
    // Starting from zero keeps the displacements in the loop short.
    for (const walked_buffer& buffer : buffers_) buffer.position.settle(0);
    const general_register left = owner_.new_general();
    code.mov(left.cvt32(), immediate(steps));
    const Xbyak::Label again = code.L();
    settled([&] { take(loop, loop.step, inner); });
    code.dec(left.cvt32());
    code.jnz(again);
  }

  dim rest = extent % loop.step;
  if (loop.rest == plan::remainder::halved) {
    for (dim half = loop.step / 2; half >= smallest_half(loop.along); half /= 2) {
      if ((rest & half) != 0) take(loop, half, inner);
    }
    rest %= smallest_half(loop.along);
  }
  if (rest != 0) inner(rest);
  return extent - rest;
}

void loop_driver::walk_run_time(const plan::level& loop, const value& extent,
                                const inner_levels& inner) {
  assembler& code = owner_.code();
  const general_register left = owner_.new_general();
  extent.with_operand([&](const Xbyak::Operand& whole) { code.mov(left, whole); });

  if (extent.most() >= loop.step) {
    Xbyak::Label stepped;
    code.sub(left, immediate(loop.step));
    code.jb(stepped, assembler::T_NEAR);
    const Xbyak::Label again = code.L();
    settled([&] { take(loop, loop.step, inner); });
    code.sub(left, immediate(loop.step));
    code.jae(again);
    code.L(stepped);
    if (loop.step == 1 || loop.rest == plan::remainder::none) return;
    code.add(left, immediate(loop.step));
  } else {
    code.test(left, left);
  }

  Xbyak::Label done;
  const dim most_left = std::min(extent.most(), loop.step - 1);
  code.jz(done, assembler::T_NEAR);
  if (loop.rest == plan::remainder::halved) {
    walk_halves(loop, left, most_left, inner);
  } else {
    settled([&] { inner(value::in_register(left, most_left)); });
  }
  code.L(done);
}

// Each bit of `left` is a branch around a part of constant size.
void loop_driver::walk_halves(const plan::level& loop, const Xbyak::Reg64& left, dim most,
                              const inner_levels& inner) {
  assembler& code = owner_.code();
  const auto unless_zero_flag_is = [&](bool set, const auto& emit) {
    Xbyak::Label skip;
    set ? code.jz(skip, assembler::T_NEAR) : code.jnz(skip, assembler::T_NEAR);
    settled(emit);
    code.L(skip);
  };
  const dim smallest = smallest_half(loop.along);
  for (dim half = loop.step / 2; half >= smallest; half /= 2) {
    if (half > most) continue;
    code.test(left.cvt32(), immediate(half));
    unless_zero_flag_is(true, [&] { take(loop, half, inner); });
  }
  // The rows that only begin a group go in one part, since they share their destination.
  if (smallest > 1) code.and_(left.cvt32(), immediate(smallest - 1));
  for (dim rows = 1; rows < smallest; ++rows) {
    code.cmp(left.cvt32(), immediate(rows));
    unless_zero_flag_is(false, [&] { inner(rows); });
  }
}

}  // namespace tilepack::jit
