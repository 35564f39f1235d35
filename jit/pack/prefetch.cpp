#include "jit/pack/prefetch.hpp"

#include <algorithm>

#include "src/core/cache_lines.hpp"

namespace tilepack::jit {

prefetch_limit::prefetch_limit(function& owner, const packing::pass& nest, walked_buffers& buffers,
                               const axis_values& extent) {
  std::optional<walked_buffer>& source = buffers[packing::role::source];
  const auto loop = std::ranges::find_if(
      nest.levels, [](const packing::level& each) { return each.prefetched_lines != 0; });
  if (!source || loop == nest.levels.end()) return;
  assembler& code = owner.code();
  const general_register limit = owner.new_general();
  const general_register factor = owner.new_general();
  // The panels of a block are neighbours in the source, and no line reaches into the next.
  const bool by_columns = source->form.lines_are_columns;
  set_to(code, limit, extent[by_columns ? packing::axis::columns : packing::axis::rows]);
  set_to(code, factor, by_columns ? extent[packing::axis::panels] : value(1));
  code.imul(limit, factor);
  code.sub(limit, immediate(2 * loop->prefetched_lines - 1));
  set_to(code, factor, source->line);
  code.imul(limit, factor);
  code.lea(factor, code.ptr[line_addresses(owner, *source->position, source->line).at(0)]);
  code.add(limit, factor);
  source->prefetch_limit =
      value::in_memory(code.rbp, slot_.emplace(owner.new_slot()).offset_bytes());
  source->prefetch_limit.with_operand([&](const Xbyak::Operand& slot) { code.mov(slot, limit); });
}

// Into L2: it has more misses in flight than L1, and more sets for lines that alias.
void prefetch(function& owner, const walked_buffers& buffers, dim lines) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a pass that prefetches has a source
  const walked_buffer& source = *buffers[packing::role::source];
  assembler& code = owner.code();
  const general_register start = owner.new_general();
  Xbyak::Label too_few;
  code.lea(start, code.ptr[line_addresses(owner, *source.position, source.line).at(0)]);
  source.prefetch_limit.with_operand([&](const Xbyak::Operand& limit) { code.cmp(start, limit); });
  code.jge(too_few, assembler::T_NEAR);
  cursor ahead(owner, start);
  ahead.advance(source.line, lines);
  ahead.settle(0);
  line_addresses addresses(owner, ahead, source.line);
  for (int line = 0; line < lines; ++line) code.prefetcht1(code.ptr[addresses.at(line)]);
  code.L(too_few);
}

void prefetch_down(function& owner, const walked_buffers& buffers, dim step,
                   const Xbyak::Operand& rows_left, const value& columns) {
  assembler& code = owner.code();
  tile_buffer source(owner, buffers, packing::role::source);
  constexpr dim steps_ahead = 2;
  const int row = to_int32(steps_ahead * step);
  Xbyak::Label too_few;
  code.cmp(rows_left, immediate(row));
  code.jb(too_few, assembler::T_NEAR);
  for (int column = 0; column < columns.most(); ++column) {
    if (!columns.is_constant() && column != 0 && column % word_line_columns == 0) {
      columns.with_operand(
          [&](const Xbyak::Operand& count) { code.cmp(count, immediate(column)); });
      code.jbe(too_few, assembler::T_NEAR);
    }
    code.prefetcht1(code.ptr[source.at(row, column)]);
  }
  code.L(too_few);
}

}  // namespace tilepack::jit
