#include <algorithm>
#include <cstddef>
#include <deque>
#include <optional>

#include "jit/gemm/dot.hpp"
#include "jit/gemm/epilogue.hpp"
#include "jit/gemm/segments.hpp"
#include "jit/gemm/tiles.hpp"

namespace tilepack::jit {
namespace {

using multiplying::b_order;

// Two ports with a latency of four need this many independent accumulators.
constexpr int busy_accumulators = 8;

// One step of K: each part of a row of B's groups, times that part of each row of A.
class outer_step {
 public:
  outer_step(product_function& f, const n_block& columns, const accumulators& sums,
             const row_pointers& a, const b_pointers& b, bool is_partial)
      : f_(f), columns_(columns), sums_(sums), a_(a), b_(b), is_partial_(is_partial) {
    const int spare = f.free_vectors() - (f.plan.needs_temporary() ? 1 : 0);
    // The shorter side of the tile waits in registers, while the other passes through one.
    holds_b_ = sums.vectors() <= sums.rows() || (sums.rows() > 1 && spare > sums.vectors());
    const int held = holds_b_ ? sums.vectors() : sums.rows();
    if (part_is_whole(f.plan) || spare <= held + sums.vectors()) return;
    for (int vector = 0; vector < sums.vectors(); ++vector) {
      load_groups(f.all(groups_.emplace_back(f.new_vector())), vector);
    }
  }

  void emit(int part) const { holds_b_ ? emit_holding_b(part) : emit_holding_a(part); }

 private:
  void load_groups(const Xbyak::Xmm& result, int vector) const {
    const column_lanes& lanes = columns_.lanes(vector);
    if (f_.plan.order == b_order::rows)
      return lanes.load_widened(result, b_.at(vector), f_.plan.b_type);
    lanes.load(result, b_.at(vector), word_bytes);
    prepare_groups(f_, result);
  }

  vector_register part_of_b(int vector, int part) const {
    vector_register held = f_.new_vector();
    const Xbyak::Xmm& result = f_.all(held);
    const bool is_kept = groups_.size() != 0;
    if (!is_kept) load_groups(result, vector);
    part_of_groups(f_, result, is_kept ? f_.all(groups_[static_cast<std::size_t>(vector)]) : result,
                   part);
    // The row past K may hold anything, and zero times a NaN is no zero.
    if (is_partial_ && f_.plan.method == dot_method::bf16_pairs)
      f_.words.keep(result, result, 0xFFFF);
    return held;
  }

  vector_register part_of_a(int row, int part) const {
    vector_register held = f_.new_vector();
    broadcast_part(f_, f_.all(held), a_.at(row), part, is_partial_);
    return held;
  }

  void emit_holding_b(int part) const {
    vector_list b;
    for (int vector = 0; vector < sums_.vectors(); ++vector)
      b.emplace_back(part_of_b(vector, part));
    for (int row = 0; row < sums_.rows(); ++row) {
      if (b.size() == 1 && broadcasts_itself(f_.plan) && !is_partial_) {
        dot(f_, sums_.at(row, 0), f_.all(b[0]), f_.code().ptr_b[a_.at(row, part * word_bytes)]);
        continue;
      }
      const vector_register a = part_of_a(row, part);
      int vector = 0;
      for (const vector_register& each : b)
        dot(f_, sums_.at(row, vector++), f_.all(each), f_.all(a));
    }
  }

  void emit_holding_a(int part) const {
    vector_list a;
    for (int row = 0; row < sums_.rows(); ++row) a.emplace_back(part_of_a(row, part));
    for (int vector = 0; vector < sums_.vectors(); ++vector) {
      const vector_register b = part_of_b(vector, part);
      int row = 0;
      for (const vector_register& each : a)
        dot(f_, sums_.at(row++, vector), f_.all(b), f_.all(each));
    }
  }

  product_function& f_;
  const n_block& columns_;
  const accumulators& sums_;
  const row_pointers& a_;
  const b_pointers& b_;
  bool is_partial_;
  bool holds_b_ = true;
  vector_list groups_;  // if there is room to load them once for all parts
};

class outer_tile {
 public:
  outer_tile(product_function& f, const n_block& columns, const accumulators& sums,
             walking_prefetcher& prefetcher)
      : f_(f), plan_(f.plan), columns_(columns), sums_(sums), prefetcher_(prefetcher) {}

  void emit() {
    if (plan_.has_scales()) return emit_in_segments();
    plan_.starts_from_c() ? load_c(f_, columns_, sums_) : sums_.clear(f_);
    for (int chain = 1; chain < chains_wanted(); ++chain) {
      more_chains_.emplace_back(f_, sums_.rows(), sums_.vectors()).clear(f_);
    }
    for_each_term(f_, [&](const value& a, const value& b) {
      row_pointers rows(f_, first_of_a(f_, a), f_.shape(&block::lda_bytes), sums_.rows());
      b_pointers groups(f_, columns_, b);
      emit_steps(sums_, rows, groups, f_.shape(&block::k));
    });
    for (const accumulators& chain : more_chains_) {
      chain.for_each([&](const Xbyak::Xmm& part, int row, int vector) {
        f_.add(plan_.has_integer_dots(), sums_.at(row, vector), part);
      });
    }
  }

 private:
  // A small tile would wait for its own last result, so steps take turns among copies of it.
  int chains_wanted() const {
    if (!plan_.may_chain) return 1;
    const int chains =
        std::clamp(busy_accumulators / (sums_.rows() * sums_.vectors()), 1, plan_.unroll);
    return chains == 3 ? 2 : chains;
  }

  const accumulators& chain(const accumulators& first, int step) const {
    const std::size_t index = static_cast<std::size_t>(step) % (more_chains_.size() + 1);
    return index == 0 ? first : more_chains_.at(index - 1);
  }

  // The totals are the tile's own registers if there are as many more, and else on the stack.
  void emit_in_segments() {
    const int for_step =
        std::min(sums_.rows(), sums_.vectors()) + (plan_.needs_temporary() ? 2 : 1);
    std::optional<accumulators> own;
    if (f_.free_vectors() >= sums_.rows() * sums_.vectors() + for_step)
      own.emplace(f_, sums_.rows(), sums_.vectors());
    const accumulators& of_segment = own ? *own : sums_;
    own ? sums_.clear(f_) : clear_totals(f_, columns_, sums_.rows());
    for_each_term(f_, [&](const value& a, const value& b) {
      segments scaled(f_, columns_, b);
      row_pointers rows(f_, first_of_a(f_, a), f_.shape(&block::lda_bytes), sums_.rows());
      b_pointers groups(f_, columns_, b);
      scaled.for_each([&](const value& k) {
        scaled.start(of_segment);
        emit_steps(of_segment, rows, groups, k);
        scaled.finish(of_segment, 0, own ? &sums_ : nullptr);
      });
    });
    if (own) return;
    sums_.for_each([&](const Xbyak::Xmm& sum, int row, int vector) {
      f_.code().vmovups(sum, f_.code().ptr[total_address(f_, columns_, row, vector)]);
    });
  }

  void emit_steps(const accumulators& sums, row_pointers& a, b_pointers& b, const value& k) {
    const int parts = parts_of_group(plan_);
    k_steps steps{plan_.k_group(), plan_.unroll, {}, {}, {&a, &b}};
    steps.whole = [&](int index, bool is_in_iteration) {
      {
        const outer_step step(f_, columns_, chain(sums, index), a, b, false);
        for (int part = 0; part < parts; ++part) step.emit(part);
      }
      b.prefetch_ahead();
      if (is_in_iteration) prefetcher_.step(index);
      a.advance(plan_.a_element_bytes(), plan_.k_group());
      b.next_row();
    };
    if (!plan_.pads_a() && plan_.k_group() > 1) {
      steps.partial = [&](const value& rows) {
        const outer_step step(f_, columns_, sums, a, b, true);
        for_each_below(f_, rows, parts, [&](int part) { step.emit(part); });
      };
    }
    for_each_k_step(f_, k, steps);
  }

  product_function& f_;
  const kernel_plan& plan_;
  const n_block& columns_;
  const accumulators& sums_;
  walking_prefetcher& prefetcher_;
  std::deque<accumulators> more_chains_;
};

}  // namespace

void outer_products(product_function& f, const n_block& columns, const accumulators& sums,
                    walking_prefetcher& prefetcher) {
  outer_tile(f, columns, sums, prefetcher).emit();
}

}  // namespace tilepack::jit
