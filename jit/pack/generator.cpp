#include "jit/pack/generator.hpp"

#include <cstddef>
#include <memory>
#include <optional>

#include "jit/pack/loop_driver.hpp"
#include "jit/pack/prefetch.hpp"
#include "jit/pack/row_preparation.hpp"

namespace tilepack::jit {
namespace {

constexpr std::size_t queue_offset_bytes = offsetof(packing::kernel_call, queue);

class pack_generator {
 public:
  explicit pack_generator(const packing::pack_plan& plan)
      : plan_(plan), backend_(make_backend(function_, plan.key.target)) {
    cursors_[packing::role::source].emplace(function_, function::argument(0));
    cursors_[packing::role::destination].emplace(function_, function::argument(1));
    for (std::size_t role = packing::role::sums; role < packing::role::count; ++role) {
      if (!plan.key.has(role)) continue;
      const general_register& start = operands_.emplace_back(function_.new_general());
      function_.code().mov(start, call_field((role - packing::role::sums) * sizeof(void*)));
      cursors_.at(role).emplace(function_, start);
    }
  }

  std::vector<std::uint8_t> run(std::vector<tile_moves>* tiles) {
    backend_->log().write_to(tiles);
    if (plan_.takes_blocks) {
      emit_block_loop();
    } else {
      for (const packing::pass& nest : plan_.passes) emit_pass(nest);
    }
    return function_.finish();
  }

 private:
  // Runs the pass of each queued block's route. There is at least one block.
  void emit_block_loop() {
    assembler& code = function_.code();
    const auto compare_route = [&](packing::route taken) {
      code.cmp(code.qword[call_ + queue_offset_bytes + offsetof(packing::queued_block, taken)],
               immediate(static_cast<dim>(taken)));
    };
    Xbyak::Label packed;
    const Xbyak::Label next_block = code.L();
    for (std::optional<cursor>& each : cursors_) {
      if (each) each->save();
    }
    for (const packing::pass& nest : plan_.passes) {
      Xbyak::Label other_route;
      compare_route(nest.taken);
      code.jne(other_route, assembler::T_NEAR);
      emit_pass(nest);
      code.jmp(packed, assembler::T_NEAR);
      code.L(other_route);
    }
    code.L(packed);
    for (std::size_t role = packing::role::count; role-- > 0;) {
      if (std::optional<cursor>& position = cursors_.at(role)) position->restore(0);
    }
    code.add(call_, sizeof(packing::queued_block));
    compare_route(packing::route::end_of_queue);
    code.jne(next_block);
  }

  // `member` is part of the pass's block. Gives its constant, or where the queued block holds it.
  value field(const packing::pass& nest, const dim& member) const {
    if (member != at_run_time) return member;
    const auto offset_bytes = reinterpret_cast<const std::byte*>(&member) -
                              reinterpret_cast<const std::byte*>(&nest.extent);
    const dim block_bytes = queue_offset_bytes + offsetof(packing::queued_block, extent);
    return value::in_memory(call_, to_int32(block_bytes + offset_bytes));
  }

  // The source and the destination index by their line strides, so those are kept at hand.
  value line_stride(const packing::pass& nest, std::size_t role, const packing::buffer_form& form,
                    std::vector<general_register>& held) {
    const value stride = field(nest, nest.extent.walks.at(role).line);
    if (stride.is_constant() || role > packing::role::destination || form.gathered_rows != 0) {
      return stride;
    }
    const general_register& reg = held.emplace_back(function_.new_general());
    stride.with_operand([&](const Xbyak::Operand& from) { function_.code().mov(reg, from); });
    return value::in_register(reg);
  }

  // A general kernel's cursors are left anywhere, with no displacement; another's are put back.
  void emit_pass(const packing::pass& nest) {
    assembler& code = function_.code();
    std::vector<general_register> held;
    walked_buffers buffers;
    for (std::size_t role = 0; role < packing::role::count; ++role) {
      const std::optional<packing::buffer_form>& form = nest.key.forms.at(role);
      std::optional<cursor>& position = cursors_.at(role);
      if (!form || !position) continue;
      if (packing::writes_zeros(nest.taken) && role != packing::role::destination) continue;
      const packing::buffer_walk& walk = nest.extent.walks.at(role);
      if (form->in_nibbles) {
        position->settle(0);
        code.add(position->base(), position->base());
      }
      position->advance(field(nest, walk.offset));
      buffers.at(role) = {*form, &*position, line_stride(nest, role, *form, held),
                          field(nest, walk.panel), field(nest, walk.band)};
    }

    const std::vector<vector_register> row_scales = registers_for_scales(function_, nest, buffers);
    if (auto& scales = buffers[packing::role::scales]) scales->held_values = row_scales;
    const packing::block& extent = nest.extent;
    if (auto& source = buffers[packing::role::source]; source && nest.wraps()) {
      source->wrap_from = field(nest, extent.wrap.from_address);
      source->wrap_by = field(nest, extent.wrap.by_bytes);
    }
    const axis_values lengths{{field(nest, extent.bands), field(nest, extent.panels),
                               field(nest, extent.rows), field(nest, extent.columns)}};
    const prefetch_limit limit(function_, nest, buffers, lengths);
    loop_driver(function_, *backend_, nest, buffers).walk(nest.levels, lengths);

    for (std::size_t role = 0; role < packing::role::count; ++role) {
      const std::optional<walked_buffer>& buffer = buffers.at(role);
      if (!buffer) continue;
      if (!plan_.takes_blocks) buffer->position->advance(extent.walks.at(role).offset, -1);
      if (plan_.takes_blocks || buffer->form.in_nibbles) buffer->position->settle(0);
      if (buffer->form.in_nibbles) code.shr(buffer->position->base(), 1);
    }
    if (packing::streams(nest.taken)) code.sfence();
    backend_->log().next_pass();
  }

  const packing::pack_plan& plan_;
  function function_;
  std::unique_ptr<vector_backend> backend_;
  std::vector<general_register> operands_;
  packing::for_each_role<std::optional<cursor>> cursors_;
  Xbyak::Reg64 call_ = function::argument(2);  // moves on by one block at a time
};

}  // namespace

std::vector<std::uint8_t> generate(const packing::pack_plan& plan, std::vector<tile_moves>* tiles) {
  // On the heap: the code buffer is too large for the small stacks of some thread pools.
  return std::make_unique<pack_generator>(plan)->run(tiles);
}

std::optional<std::vector<std::uint8_t>> generate_within(const packing::pack_plan& plan,
                                                         std::size_t most_bytes) {
  try {
    std::vector<std::uint8_t> code = generate(plan);
    if (code.size() <= most_bytes) return code;
  } catch (const Xbyak::Error& failure) {
    if (failure != Xbyak::ERR_CODE_IS_TOO_BIG) throw;
  }
  return std::nullopt;
}

}  // namespace tilepack::jit
