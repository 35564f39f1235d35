#include "jit/pack/column_prefetch.hpp"

#include <algorithm>

#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::jit {
namespace {

constexpr int prefetched_columns = word_line_columns;

}  // namespace

prefetch_limit::prefetch_limit(function& owner, const packing::pass& nest, walked_buffers& buffers,
                               const value& panels, const value& columns) {
  std::optional<walked_buffer>& source = buffers[packing::role::source];
  if (!source || std::ranges::none_of(nest.levels, &packing::level::prefetches_columns)) return;
  assembler& code = owner.code();
  const general_register limit = owner.new_general();
  const general_register factor = owner.new_general();
  // The panels of a block are neighbours in the source, and no column reaches into the next.
  set_to(code, limit, panels);
  set_to(code, factor, columns);
  code.imul(limit, factor);
  code.sub(limit, 2 * prefetched_columns - 1);
  set_to(code, factor, source->line);
  code.imul(limit, factor);
  code.lea(factor, code.ptr[line_addresses(owner, *source->position, source->line).at(0)]);
  code.add(limit, factor);
  source->prefetch_limit =
      value::in_memory(code.rbp, slot_.emplace(owner.new_slot()).offset_bytes());
  source->prefetch_limit.with_operand([&](const Xbyak::Operand& slot) { code.mov(slot, limit); });
}

void prefetch_next_columns(function& owner, const walked_buffers& buffers) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a pass that prefetches has a source
  const walked_buffer& source = *buffers[packing::role::source];
  assembler& code = owner.code();
  const general_register start = owner.new_general();
  Xbyak::Label too_few;
  code.lea(start, code.ptr[line_addresses(owner, *source.position, source.line).at(0)]);
  source.prefetch_limit.with_operand([&](const Xbyak::Operand& limit) { code.cmp(start, limit); });
  code.jge(too_few, assembler::T_NEAR);
  cursor ahead(owner, start);
  ahead.advance(source.line, prefetched_columns);
  line_addresses lines(owner, ahead, source.line);
  for (int column = 0; column < prefetched_columns; ++column)
    code.prefetcht0(code.ptr[lines.at(column)]);
  code.L(too_few);
}

}  // namespace tilepack::jit
