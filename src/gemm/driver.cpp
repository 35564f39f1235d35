// The cache blocking: blocks of C, and for each the passes over K and the batch.
#include "src/gemm/driver.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include "src/gemm/a_block.hpp"
#include "src/gemm/b_sweep.hpp"
#include "src/gemm/borrowed_tiles.hpp"
#include "src/gemm/output_rules.hpp"
#include "src/gemm/task_grid.hpp"

namespace tilepack::multiplying {
namespace {

// Of a batch, whose A is copied for one call of the kernel.
constexpr dim most_copied_terms = 32;

// Copying takes about a microsecond for this many elements.
constexpr dim least_copied_elements = 16384;

// Blocks of nearly equal size, so that the last is not a sliver.
dim even_block(dim extent, dim most, dim multiple) {
  if (extent <= most) return most;
  return std::min(most, round_up(steps_over(extent, steps_over(extent, most)), multiple));
}

// The kernel clamps before it adds the zero point, so that nothing can wrap.
std::uint32_t bound_bits(const epilogue_steps& steps, double bound, std::int32_t c_zero_point) {
  if (steps.c_is_float()) return std::bit_cast<std::uint32_t>(static_cast<float>(bound));
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(bound - c_zero_point));
}

void bind_output(const epilogue_steps& steps, const selection& part, const gemm_args& call,
                 kernel_args& args) {
  const output_operands& given = call.output;
  args.c = origin_of(call.c);
  args.column_sums = origin_of(given.column_sums);
  args.row_zero_points = origin_of(given.row_zero_points);
  args.b_zero_points = origin_of(given.b_zero_points);
  args.bias = origin_of(given.bias);
  args.multipliers = origin_of(given.multipliers);
  args.shifts = origin_of(given.shifts);
  args.scales = origin_of(given.scales);
  args.row_scales = origin_of(given.row_scales);
  args.second = origin_of(given.second);
  if (steps.second != second_matrix::none)
    args.second_ld_bytes = part.second_ld * element_bytes(steps.second_type);
  args.a_zero_point = given.a_zero_point;
  args.c_zero_point = given.c_zero_point;
  if (!steps.clamp && !is_byte_integer(steps.c_type)) return;
  const output_bounds bounds = bounds_of(steps, given);
  args.least_bits = bound_bits(steps, bounds.least, given.c_zero_point);
  args.most_bits = bound_bits(steps, bounds.most, given.c_zero_point);
}

struct task {
  gemm_range range;
  std::byte* slot;  // for what it packs of B
  dim slot_bytes;
};

// Some of K, of some of the batch.
struct pass {
  std::span<const gemm_term> terms;
  dim k_begin;
  dim depth;
  bool is_first;
  bool is_last;
};

class driver {
 public:
  // NOLINTNEXTLINE(*-member-init): each pass sets what its kernel reads
  driver(const runnable_product& self, std::size_t index, const product& shape,
         const selection& part, const gemm_args& call, const scratch_layout& layout)
      : self_(self),
        way_(self.plan.routes[index]),
        code_(self.kernels->each[index]),
        shape_(shape),
        part_(part),
        call_(call),
        layout_(layout),
        scratch_(static_cast<std::byte*>(call.scratch) +
                 -origin_of(call.scratch) % cache_line_bytes),
        tiles_(call.keep_tiles) {
    // An empty sum is one term without rows.
    const bool is_empty = shape.b.k == 0 || part.terms == 0;
    k_ = is_empty ? 0 : shape.b.k;
    terms_ = is_empty || call.batch_size == automatic
                 ? std::span(&only_term_, 1)
                 : std::span(call.batch, static_cast<std::size_t>(part.terms));
    args_.shape = given_;
    bind_output(steps_, part, call, args_);
    args_.partials = args_.c;
    args_.partials_ld_bytes = given_.ldc_bytes;
    copies_a_ = way_.always_copies_a || (way_.a_copy && wants_copy());
    choose_passes();
  }

  // Tasks meet only where they share the scratch.
  void run() {
    if (copies_a_ || keeps_partials_in_scratch() || self_.valid.sums_b_itself())
      return for_each_block(part_.range, [&](const gemm_range& block) { run_block(block); });
    for_each_task(part_.range, k_ * std::ssize(terms_), [&](const task& own) {
      for_each_block(own.range, [&](const gemm_range& block) {
        run_passes({block, own.slot, own.slot_bytes});
      });
    });
  }

 private:
  bool wants_copy() const {
    const gemm_range& all = part_.range;
    if (kernel_.method == dot_method::tiles) {
      auto addresses = static_cast<origin>(given_.lda_bytes);
      for (const gemm_term& term : terms_) addresses |= origin_of(term.a);
      return addresses % cache_line_bytes != 0 || (all.m_end - all.m_begin) % amx_tile_rows != 0 ||
             k_ % kernel_.step_rows() != 0;
    }
    if (kernel_.pads_a() && k_ % kernel_.k_group() != 0) return true;
    // Parts of long rows share a few cache sets. A few tiles' use repays the copy.
    constexpr dim page_bytes = 4096;
    return !kernel_.is_one_tile_high && k_ > way_.kc && given_.lda_bytes % page_bytes == 0 &&
           all.n_end - all.n_begin >= 256;
  }

  dim most_depth() const {
    if (way_.packs_b || kernel_.order == b_order::columns ||
        kernel_.prefetch == prefetching::none || !is_wide(given_.ldb_bytes))
      return way_.kc;
    if (way_.wide_pass_bytes == 0) return way_.wide_kc;
    constexpr dim least_rows = 8;
    const dim columns = part_.range.n_end - part_.range.n_begin;
    const dim rows = std::max(8 * way_.wide_pass_bytes / (columns * shape_.b.packed_bits),
                              least_rows * kernel_.k_group());
    const dim multiple =
        copies_a_ || kernel_.has_scales() ? way_.k_multiple() : least_rows * kernel_.k_group();
    return std::min(way_.wide_kc, std::max(rows - rows % multiple, multiple));
  }

  void choose_passes() {
    const dim kc = most_depth();
    depth_ = even_block(k_, kc, way_.k_multiple());
    pass_terms_ = 1;
    if (terms_.size() == 1 || way_.packs_b || kernel_.has_scales()) return;
    // The blocks fit a fixed K, so only a copy is bound by them.
    constexpr dim usual_depth = 1024;
    const dim padded_k = round_up(k_, way_.k_multiple());
    pass_terms_ = copies_a_ ? std::min(kc / padded_k, most_copied_terms) : usual_depth / k_;
    if (!copies_a_ && kernel_.is_one_tile_high) pass_terms_ = std::ssize(terms_);
    if (k_ > kc || pass_terms_ == 0) pass_terms_ = 1;
  }

  bool keeps_partials_in_scratch() const {
    return kernel_.has_epilogue() && (k_ > depth_ || std::ssize(terms_) > pass_terms_);
  }

  dim most_columns(dim rows) const {
    const dim all = self_.valid.sums_b_itself() ? most_nc : shape_.b.n;
    if (!keeps_partials_in_scratch()) return all;
    const dim lines = layout_.partials_bytes / rows / cache_line_bytes;
    return std::min(all, (lines - 1) * word_line_columns);
  }

  std::uint32_t* row_array(dim index) const {
    return reinterpret_cast<std::uint32_t*>(scratch_ + layout_.row_sums) + index * layout_.rows;
  }

  void run_block(const gemm_range& block) {
    const dim columns = block.n_end - block.n_begin;
    if (kernel_.has_epilogue()) {
      args_.partials_ld_bytes = (steps_over(columns, word_line_columns) | 1) * cache_line_bytes;
      args_.partials =
          origin_of(scratch_ + layout_.partials,
                    block.m_begin * args_.partials_ld_bytes + block.n_begin * group_bytes);
    }
    if (self_.valid.sums_b_itself()) {
      std::fill_n(scratch_ + layout_.column_sums, columns * sum_bytes, std::byte{});
      args_.column_sums = origin_of(scratch_ + layout_.column_sums, block.n_begin * sum_bytes);
    }
    if (sums_rows()) std::fill_n(row_array(0), block.m_end - block.m_begin, 0);

    if (!copies_a_)
      return for_each_task(block, k_ * std::ssize(terms_),
                           [&](const task& own) { run_passes(own); });
    for_each_pass([&](pass next) {
      std::array<std::byte, most_copied_terms * sizeof(gemm_term)> room;  // NOLINT(*-member-init)
      next.terms = copy_a(block, next, room.data());
      if (next.is_last && sums_rows()) finish_row_sums(block);
      for_each_task(block, next.depth * std::ssize(next.terms),
                    [&](const task& own) { run_pass(own, next); });
    });
  }

  void for_each_block(const gemm_range& all, auto visit) const {
    const dim mc = even_block(all.m_end - all.m_begin, std::min(way_.mc, layout_.rows), kernel_.mr);
    for (dim m = all.m_begin; m < all.m_end; m += mc) {
      const dim rows = std::min(mc, all.m_end - m);
      const dim nc = even_block(all.n_end - all.n_begin, most_columns(rows), kernel_.nr());
      for (dim n = all.n_begin; n < all.n_end; n += nc)
        visit(gemm_range{m, m + rows, n, n + std::min(nc, all.n_end - n)});
    }
  }

  void for_each_pass(auto visit) const {
    for (std::span<const gemm_term> left = terms_; !left.empty();) {
      const bool has_first = left.size() == terms_.size();
      const auto terms = left.first(std::min(static_cast<std::size_t>(pass_terms_), left.size()));
      left = left.subspan(terms.size());
      for (dim k = 0; k == 0 || k < k_; k += depth_) {
        visit(pass{terms, k, std::min(depth_, k_ - k), has_first && k == 0,
                   left.empty() && k + depth_ >= k_});
      }
    }
  }

  void for_each_task(const gemm_range& block, dim depth, auto visit) {
    thread_pool threads = call_.threads;
    if (way_.packs_b) threads.workers = std::min(threads.workers, packed_slots(layout_, way_));
    // A column's sum has one writer.
    const task_grid grid(block, depth, self_.valid.sums_b_itself() ? 0 : kernel_.mr, threads);
    run_tasks(threads, grid.size(), [&](dim index) {
      // A pool may run other libraries' work on any thread, so with one each task borrows tiles.
      std::optional<borrowed_tiles> of_task;
      if (call_.threads.workers > 1) of_task.emplace(call_.keep_tiles && grid.size() == 1);
      if (kernel_.method == dot_method::tiles) (of_task ? *of_task : tiles_).configure();
      const dim slot_bytes = way_.packs_b ? packed_share_bytes(layout_, grid.size()) : 0;
      visit(task{grid.at(index), scratch_ + layout_.packed_b + index * slot_bytes, slot_bytes});
    });
  }

  void run_passes(const task& own) const {
    for_each_pass([&](const pass& next) { run_pass(own, next); });
  }

  void run_pass(const task& own, const pass& part) const {
    const geometry& b = shape_.b;
    b_sweep sweep{way_, code_.multiply.get(), b, part.k_begin, args_};
    kernel_args& args = sweep.args;
    args.first_row = own.range.m_begin;
    args.shape.m = own.range.m_end - own.range.m_begin;
    args.shape.k = part.depth;
    args.terms = part.terms.data();
    args.terms_end = args.terms + part.terms.size();
    args.adds_partials = !part.is_first || (!kernel_.has_epilogue() && steps_.accumulate) ? 1 : 0;
    args.keeps_partials = part.is_last ? 0 : 1;
    if (!copies_a_) args.a_offset_bytes = part.k_begin * element_bytes(self_.valid.a_type);
    if (kernel_.has_scales()) {
      args.zero_points_offset_bytes = b.ld * b.scale_bytes;
      args.record_bytes = b.record_bytes();
      args.first_group_rows = b.scale_rows - part.k_begin % b.scale_rows;
    }
    const dim begin = own.range.n_begin;
    const dim end = own.range.n_end;
    if (way_.packs_b && self_.b_packer)
      return sweep.packing(*self_.b_packer, begin, end, own.slot, own.slot_bytes);
    self_.valid.b_is_plain ? sweep.over_plain(begin, end) : sweep.over_packed(begin, end);
  }

  // Once for all threads. The terms lie side by side in the copy's rows.
  std::span<const gemm_term> copy_a(const gemm_range& block, const pass& part, std::byte* room) {
    const std::span<const gemm_term> terms = part.terms;
    const a_copy_plan& plan =
        *way_.a_copy;  // NOLINT(*-unchecked-optional-access): `copies_a_` says so
    const dim k = part.depth;
    const dim rows = block.m_end - block.m_begin;
    const dim padded_k = round_up(k, plan.chunk);
    const dim term_bytes = padded_k * plan.copied_element_bytes();
    const a_block copy{plan,
                       code_.a_copy.get(),
                       layout_,
                       scratch_,
                       a_copy_ld_bytes(plan, padded_k * std::ssize(terms)),
                       round_up(rows, kernel_.mr) * dim{sizeof(a_record)}};
    const dim first_bytes =
        block.m_begin * given_.lda_bytes + part.k_begin * element_bytes(plan.a_type);
    const dim tasks = std::min(
        rows, tasks_for(call_.threads, rows * k * std::ssize(terms), least_copied_elements));
    run_tasks(call_.threads, tasks, [&](dim index) {
      for (dim i = 0; k != 0 && i < std::ssize(terms); ++i) {
        copy.copy(static_cast<const std::byte*>(terms[static_cast<std::size_t>(i)].a) + first_bytes,
                  given_.lda_bytes, share_begin(0, rows, 1, tasks, index),
                  share_begin(0, rows, 1, tasks, index + 1), k, i * term_bytes);
      }
    });
    args_.shape.lda_bytes = copy.ld_bytes;
    args_.a_offset_bytes = -block.m_begin * copy.ld_bytes;
    args_.a_records =
        origin_of(scratch_ + copy.layout.a_records, block.m_begin * dim{sizeof(a_record)});
    args_.a_records_ld_bytes = copy.records_ld_bytes;
    auto* copied = reinterpret_cast<gemm_term*>(room);
    for (dim i = 0; i < std::ssize(terms); ++i) {
      std::construct_at(copied + i, gemm_term{scratch_ + copy.layout.a_copy + i * term_bytes,
                                              terms[static_cast<std::size_t>(i)].b});
    }
    return {copied, terms.size()};
  }

  bool sums_rows() const {
    return way_.a_copy && way_.a_copy->sums == a_copy_plan::sum_form::of_rows;
  }

  void finish_row_sums(const gemm_range& block) {
    // Flipping made a signed B larger by 128, and an unsigned one smaller.
    const auto flip_factor =
        static_cast<std::uint32_t>(kernel_.b_type == data_type::s8 ? -128 : 128);
    const auto elements = static_cast<std::uint32_t>(k_ * std::ssize(terms_));
    for (dim row = 0; row < block.m_end - block.m_begin; ++row) {
      std::int32_t zero_point = call_.output.a_zero_point;
      if (steps_.row_zero_points)
        std::memcpy(&zero_point, call_.output.row_zero_points + block.m_begin + row,
                    sizeof zero_point);
      row_array(1)[row] = row_array(0)[row] * flip_factor;
      row_array(2)[row] = row_array(0)[row] - static_cast<std::uint32_t>(zero_point) * elements;
    }
    args_.row_offsets = origin_of(row_array(1), block.m_begin * sum_bytes);
    args_.row_sums = origin_of(row_array(2), block.m_begin * sum_bytes);
  }

  const runnable_product& self_;
  const route& way_;
  const route_kernels::of_route& code_;
  const product& shape_;
  const selection& part_;
  const gemm_args& call_;
  const scratch_layout& layout_;
  const kernel_plan& kernel_ = way_.kernel;
  const epilogue_steps& steps_ = self_.valid.steps;
  block given_ = block_of(self_.valid, shape_);
  gemm_term only_term_{call_.a, call_.b};
  std::span<const gemm_term> terms_;
  dim k_;
  dim depth_;  // of a pass
  dim pass_terms_;
  bool copies_a_;
  std::byte* scratch_;
  kernel_args args_;
  borrowed_tiles tiles_;
};

}  // namespace

void run_route(const runnable_product& self, std::size_t index, const product& shape,
               const selection& part, const gemm_args& args) {
  const route& way = self.plan.routes[index];
  const scratch_layout& scratch = self.plan.scratch;
  const gemm_range& all = part.range;
  const dim tasks = args.threads.workers > 1 && !self.valid.sums_b_itself()
                        ? tasks_down(way, scratch, all, shape.b.k, args.threads)
                        : 1;
  if (tasks == 1) return driver(self, index, shape, part, args, scratch).run();

  gemm_args alone = args;
  alone.threads = {};
  alone.keep_tiles = false;
  const dim rows = way.mc / tasks / way.kernel.mr * way.kernel.mr;
  run_tasks(args.threads, tasks, [&](dim i) {
    selection own = part;
    own.range.m_begin = share_begin(all.m_begin, all.m_end, way.kernel.mr, tasks, i);
    own.range.m_end = share_begin(all.m_begin, all.m_end, way.kernel.mr, tasks, i + 1);
    driver(self, index, shape, own, alone, share_of(scratch, way, rows, tasks, i)).run();
  });
  if (!args.keep_tiles) end_kept_tiles();
}

void run_product(const runnable_product& self, const product& shape, const selection& part,
                 const gemm_args& args) {
  const dim rows = part.range.m_end - part.range.m_begin;
  const bool is_whole =
      rows == shape.m && part.range.n_end - part.range.n_begin == shape.b.n && part.terms != 0;
  if (self.whole_kernel == nullptr || !is_whole ||
      (args.threads.workers > 1 && task_grid(part.range, shape.b.k, 1, args.threads).size() > 1)) {
    return run_route(self, self.plan.route_for(rows), shape, part, args);
  }
  const gemm_term only_term{args.a, args.b};
  kernel_args whole;  // NOLINT(*-member-init): the kernel has the rest as constants
  whole.terms = args.batch_size == automatic ? &only_term : args.batch;
  whole.terms_end = whole.terms + part.terms;
  bind_output(self.valid.steps, part, args, whole);
  call_kernel(self.whole_kernel, &whole);
  if (!args.keep_tiles) end_kept_tiles();
}

}  // namespace tilepack::multiplying
