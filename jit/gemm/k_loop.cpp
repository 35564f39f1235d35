#include "jit/gemm/k_loop.hpp"

#include <cstddef>
#include <utility>

#include "src/core/steps.hpp"

namespace tilepack::jit {
namespace {

using multiplying::prefetch_walk;
using multiplying::prefetching;

constexpr int rows_per_pointer = 3;

// Into L2, which can wait for more lines at once than L1. Hardware prefetchers stop at the end of
// each page.
constexpr int stream_ahead_bytes = 4096;
constexpr int streams_ahead_bytes = 1280;

// A tile that skips part of each row of its panel outruns the prefetcher of L1.
constexpr dim strided_ahead_rows = 16;

value walk_field(dim prefetch_walk::*field) {
  return argument(field, offset_of(&kernel_args::prefetch));
}

void settle_all(const k_steps& steps) {
  for (moving_pointers* each : steps.pointers) each->settle();
}

// While `left` holds `least` or more.
void loop_steps(product_function& f, const k_steps& steps, const Xbyak::Reg64& left, int count,
                int least, bool is_entered) {
  assembler& code = f.code();
  Xbyak::Label done;
  settle_all(steps);
  code.sub(left, immediate(least));
  if (!is_entered) code.jl(done, assembler::T_NEAR);
  const Xbyak::Label again = code.L();
  for (int i = 0; i < count; ++i) steps.whole(i, count == steps.unroll);
  settle_all(steps);
  code.sub(left, immediate(dim{count} * steps.rows));
  code.jge(again);
  code.L(done);
  if (!is_entered) code.add(left, immediate(least));
}

}  // namespace

void for_each_term(product_function& f,
                   const std::function<void(const value&, const value&)>& body) {
  const general_register term = f.pointer(argument(&kernel_args::terms));
  const Xbyak::Label again = f.code().L();
  body(value::in_memory(term, offset_of(&gemm_term::a)),
       value::in_memory(term, offset_of(&gemm_term::b)));
  f.code().add(term, sizeof(gemm_term));
  f.code().cmp(term, f.code().ptr[argument_address(&kernel_args::terms_end)]);
  f.code().jne(again);
}

void moving_pointers::advance(const value& bytes, dim count) {
  for (cursor& each : cursors_) each.advance(bytes, count);
}

void moving_pointers::settle() {
  for (cursor& each : cursors_) each.settle(0);
}

void moving_pointers::add(product_function& f, general_register pointer) {
  cursors_.emplace_back(f, registers_.emplace_back(std::move(pointer)));
}

Xbyak::RegExp moving_pointers::from(std::size_t pointer, dim offset_bytes) const {
  const cursor& chosen = cursors_.at(pointer);
  return moved(chosen.base(), to_int32(chosen.displacement() + offset_bytes));
}

row_pointers::row_pointers(product_function& f, general_register first, const value& ld_bytes,
                           int rows)
    : ld_bytes_(f, rows > 1 ? ld_bytes : 0) {
  add(f, std::move(first));
  for (int row = rows_per_pointer; row < rows && !ld_bytes.is_constant(); row += rows_per_pointer) {
    general_register next = f.new_general();
    f.code().lea(next, f.code().ptr[at(row - 1)]);
    f.code().add(next, ld_bytes_.get().reg());
    add(f, std::move(next));
  }
}

Xbyak::RegExp row_pointers::at(int row, int offset_bytes) const {
  const value& ld = ld_bytes_.get();
  if (ld.is_constant()) return from(0, row * ld.most() + offset_bytes);
  const Xbyak::RegExp first = from(static_cast<std::size_t>(row / rows_per_pointer), offset_bytes);
  return row % rows_per_pointer == 0 ? first : first + ld.reg() * (row % rows_per_pointer);
}

general_register first_of_a(product_function& f, const value& a) {
  general_register first = f.pointer(a, f.start(&kernel_args::a_offset_bytes));
  add_to(f, first, f.row, f.shape(&block::lda_bytes));
  return first;
}

b_pointers::b_pointers(product_function& f, const n_block& columns, const value& b)
    : f_(f),
      columns_(columns),
      vector_bytes_(f.plan.lanes() * f.plan.k_group() * row_of(f.plan.b_type).bits / 8),
      ldb_bytes_(f, f.shape(&block::ldb_bytes)) {
  for (const b_strip& strip : columns.strips) {
    general_register first = f.pointer(b, f.start(&kernel_args::b_offset_bytes));
    add_to(f, first, strip.panel_offset_bytes);
    add_to(f, first, strip.column, vector_bytes_ / f.plan.lanes());
    add(f, std::move(first));
  }
}

Xbyak::RegExp b_pointers::at(int vector) const {
  return from(columns_.strip_of(vector), dim{vector % columns_.strip_vectors} * vector_bytes_);
}

void b_pointers::prefetch_ahead() const {
  const kernel_plan& plan = f_.plan;
  if (plan.prefetch == prefetching::walk && plan.b_type == data_type::f32 && !plan.has_masks() &&
      plan.fixed.ldb_bytes > plan.nr() * word_bytes) {
    f_.code().prefetcht0(
        f_.code().ptr[moved(at(0), to_int32(strided_ahead_rows * plan.fixed.ldb_bytes))]);
  }
  if (plan.prefetch != prefetching::streams) return;
  // Each row of a plain B is a stream.
  const bool has_several = columns_.strips.size() > 1 || !ldb_bytes().is_constant();
  const int ahead_bytes = has_several ? streams_ahead_bytes : stream_ahead_bytes;
  for (int vector = 0; vector < columns_.vectors; ++vector) {
    if (dim{vector} * vector_bytes_ % cache_line_bytes != 0) continue;
    f_.code().prefetcht1(f_.code().ptr[moved(at(vector), ahead_bytes)]);
  }
}

walking_prefetcher::walking_prefetcher(product_function& f) : f_(f), run_end_(f, 0) {
  if (f.plan.prefetch != prefetching::walk) return;
  const value first = argument(&prefetch_walk::first, offset_of(&kernel_args::prefetch));
  next_.emplace(f.pointer(first));
  run_end_.set(first);
  run_end_.add(walk_field(&prefetch_walk::run_bytes));
}

void walking_prefetcher::step(int index) {
  if (!next_) return;
  const Xbyak::Reg64& next = *next_;
  const auto pairs_before = [&](int step) {
    return steps_over(dim{step} * f_.plan.prefetch_pairs(), f_.plan.unroll);
  };
  for (dim pair = pairs_before(index); pair < pairs_before(index + 1); ++pair) {
    f_.code().prefetcht1(f_.code().ptr[next]);
    f_.code().prefetcht1(f_.code().ptr[moved(next, cache_line_bytes)]);
    add_to(f_, next, walk_field(&prefetch_walk::step_bytes));
  }
  if (index + 1 < f_.plan.unroll) return;
  if_at_least(f_, value::in_register(next), run_end_, [&] {
    run_end_.add(walk_field(&prefetch_walk::gap_bytes));
    set_to(f_.code(), next, run_end_);
    run_end_.add(walk_field(&prefetch_walk::run_bytes));
  });
}

void for_each_k_step(product_function& f, const value& rows, const k_steps& steps) {
  const int iteration_rows = steps.unroll * steps.rows;
  if (!rows.is_constant()) {
    const general_register left = f.pointer(rows);
    if (steps.unroll > 1) loop_steps(f, steps, left, steps.unroll, iteration_rows, false);
    loop_steps(f, steps, left, 1, steps.partial ? steps.rows : 1, false);
    if (!steps.partial) return;
    const value rest = value::in_register(left, steps.rows - 1);
    return if_at_least(f, rest, 1, [&] {
      steps.partial(rest);
      settle_all(steps);
    });
  }
  dim rest = rows.most();
  if (rest >= dim{2} * iteration_rows) {
    const general_register left = f.pointer(rest);
    loop_steps(f, steps, left, steps.unroll, iteration_rows, true);
    rest %= iteration_rows;
  }
  for (int i = 0; rest >= (steps.partial ? steps.rows : 1); ++i, rest -= steps.rows) {
    steps.whole(i % steps.unroll, false);
  }
  if (rest > 0) steps.partial(rest);
}

}  // namespace tilepack::jit
