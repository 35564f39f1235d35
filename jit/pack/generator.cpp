#include "jit/pack/generator.hpp"

#include <cstddef>
#include <memory>
#include <optional>

#include "jit/pack/loop_driver.hpp"

namespace tilepack::jit {
namespace {

class pack_generator {
 public:
  explicit pack_generator(const plan::pack_plan& plan)
      : plan_(plan), backend_(make_backend(function_, plan.family.target)) {
    if (plan.family.sums != plan::summed::nothing)
      sums_.emplace(function_, function_.fourth_argument());
  }

  std::vector<std::uint8_t> run() {
    if (plan_.takes_blocks) {
      emit_block_loop();
    } else {
      for (const plan::pass& nest : plan_.passes) emit_pass(nest);
    }
    return function_.finish();
  }

 private:
  // Runs the pass of each queued block's route. There is at least one block.
  void emit_block_loop() {
    assembler& code = function_.code();
    const auto compare_route = [&](plan::route taken) {
      code.cmp(code.qword[blocks_ + offsetof(plan::queued_block, taken)],
               immediate(static_cast<dim>(taken)));
    };
    Xbyak::Label packed;
    const Xbyak::Label next_block = code.L();
    const dim src_saved = src_.save();
    const dim dst_saved = dst_.save();
    const dim sums_saved = sums_ ? sums_->save() : 0;
    for (const plan::pass& nest : plan_.passes) {
      Xbyak::Label other_route;
      compare_route(nest.taken);
      code.jne(other_route, assembler::T_NEAR);
      emit_pass(nest);
      src_.settle(src_saved);
      dst_.settle(dst_saved);
      if (sums_) sums_->settle(sums_saved);
      code.jmp(packed, assembler::T_NEAR);
      code.L(other_route);
    }
    code.L(packed);
    if (sums_) sums_->restore(sums_saved);
    dst_.restore(dst_saved);
    src_.restore(src_saved);
    code.add(blocks_, sizeof(plan::queued_block));
    compare_route(plan::route::end_of_queue);
    code.jne(next_block);
  }

  // A field of the pass's block: its constant, or where the queued block holds it.
  value field(const plan::pass& nest, dim plan::block::*member) const {
    if (nest.extent.*member != at_run_time) return nest.extent.*member;
    const auto* start = reinterpret_cast<const std::byte*>(&nest.extent);
    const auto offset_bytes = reinterpret_cast<const std::byte*>(&(nest.extent.*member)) - start;
    return value::in_memory(blocks_,
                            to_int32(dim{offsetof(plan::queued_block, extent)} + offset_bytes));
  }

  // Addresses index by the line strides, so those cannot stay in memory.
  value constant_or_register(const value& stride, std::vector<general_register>& held) {
    if (stride.is_constant()) return stride;
    const general_register& reg = held.emplace_back(function_.new_general());
    stride.with_operand([&](const Xbyak::Operand& from) { function_.code().mov(reg, from); });
    return value::in_register(reg);
  }

  axis_values source_strides(const plan::pass& nest, const value& line_bytes) const {
    if (nest.taken == plan::route::zeros) return {{0, 0, 0}};
    const value panel_bytes = field(nest, &plan::block::src_panel_bytes);
    const dim element_bytes = plan_.family.element_bytes;
    if (plan_.family.order == source_order::k_by_n) {
      return {{panel_bytes, line_bytes, element_bytes}};
    }
    return {{panel_bytes, element_bytes, line_bytes}};
  }

  void emit_pass(const plan::pass& nest) {
    using plan::block;
    const dim k_group = plan_.family.k_group();
    std::vector<general_register> held;
    const value src_line = constant_or_register(field(nest, &block::src_line_bytes), held);
    const value dst_line = constant_or_register(field(nest, &block::dst_line_bytes), held);
    const walked_buffer src{src_, source_strides(nest, src_line), 1, src_line};
    const walked_buffer dst{dst_,
                            {{field(nest, &block::dst_panel_bytes), dst_line, layout::group_bytes}},
                            k_group,
                            dst_line};
    std::vector<walked_buffer> buffers{src, dst};
    std::vector<value> offsets{field(nest, &block::src_offset_bytes),
                               field(nest, &block::dst_offset_bytes)};
    if (sums_ && nest.taken != plan::route::zeros) {
      // Every row of a column goes to the same sum.
      buffers.push_back(
          {*sums_, {{field(nest, &block::sums_panel_bytes), 0, layout::sum_bytes}}, 1, 0});
      offsets.push_back(field(nest, &block::sums_offset_bytes));
    }

    for (std::size_t i = 0; i < buffers.size(); ++i) buffers[i].position.advance(offsets[i]);
    tile_emitter tiles(function_, *backend_, plan_.family, nest.taken);
    loop_driver(function_, tiles, buffers, k_group)
        .walk(nest.levels, {{field(nest, &block::panels), field(nest, &block::rows),
                             field(nest, &block::columns)}});
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      if (offsets[i].is_constant()) buffers[i].position.advance(offsets[i], -1);
    }
    if (nest.taken == plan::route::streamed) function_.code().sfence();
  }

  const plan::pack_plan& plan_;
  function function_;
  std::unique_ptr<vector_backend> backend_;
  cursor src_{function_, function::argument(0)};
  cursor dst_{function_, function::argument(1)};
  Xbyak::Reg64 blocks_ = function::argument(2);
  std::optional<cursor> sums_;
};

}  // namespace

std::vector<std::uint8_t> generate(const plan::pack_plan& plan) {
  // On the heap: the code buffer is too large for the small stacks of some thread pools.
  return std::make_unique<pack_generator>(plan)->run();
}

}  // namespace tilepack::jit
