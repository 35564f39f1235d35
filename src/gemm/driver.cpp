#include "src/gemm/driver.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "src/core/data_types.hpp"
#include "src/core/steps.hpp"
#include "src/gemm/row_multiplier.hpp"
#include "src/gemm/tile_multiplier.hpp"

namespace tilepack::multiplying {
namespace {

// Blocks of nearly equal size, so that the last is not a sliver. `most` is a multiple of
// `multiple`.
dim even_block(dim extent, dim most, dim multiple) {
  if (extent <= most) return most;
  const dim blocks = steps_over(extent, most);
  return round_up(steps_over(extent, blocks), multiple);
}

std::byte* first_whole_line(void* scratch) {
  const auto address = reinterpret_cast<std::uintptr_t>(scratch);
  return static_cast<std::byte*>(scratch) + -address % cache_line_bytes;
}

class driver {
 public:
  driver(const prepared_product& prepared, const product& shape, const output_bounds& bounds,
         const gemm_args& args)
      : prepared_(prepared),
        valid_(prepared.valid),
        plan_(prepared.plan),
        shape_(shape),
        bounds_(bounds),
        args_(args),
        scratch_(first_whole_line(args.scratch)),
        tiles_(prepared, scratch_, args.keep_tiles) {}

  void run() {
    const gemm_range& all = shape_.range;
    const dim rows = even_block(all.m_end - all.m_begin, plan_.block_rows, plan_.family.tile_rows);
    for (dim m = all.m_begin, m_end = 0; m < all.m_end; m = m_end) {
      m_end = m + std::min(rows, all.m_end - m);
      if (!prepared_.output_stage) {
        const gemm_range part{m, m_end, all.n_begin, all.n_end};
        sum_terms(part, {c_address(part), shape_.ldc * group_bytes, valid_.accumulate});
        continue;
      }
      for (dim n = all.n_begin, n_end = 0; n < all.n_end; n = n_end) {
        n_end = std::min(all.n_end, n - n % strip_columns + plan_.stage_columns);
        const sums_block sums{scratch_ + plan_.scratch.sums,
                              (plan_.stage_columns + strip_columns) * group_bytes, false};
        sum_terms({m, m_end, n, n_end}, sums);
        run_output_stage({m, m_end, n, n_end}, sums);
      }
    }
  }

 private:
  std::byte* c_address(const gemm_range& part) const {
    return static_cast<std::byte*>(args_.c) +
           (part.m_begin * shape_.ldc + part.n_begin) * valid_.c_element_bytes;
  }
  std::uint32_t* words_at(dim offset_bytes) const {
    return reinterpret_cast<std::uint32_t*>(scratch_ + offset_bytes);
  }
  bool needs_row_sums() const { return valid_.output.b_zero_points != granularity::none; }

  // Over all of K, for every term of the batch.
  void sum_terms(const gemm_range& part, sums_block sums) {
    const geometry& b = shape_.b;
    const dim rows = part.m_end - part.m_begin;
    if (needs_row_sums()) std::fill_n(words_at(plan_.scratch.row_sums), rows, 0);
    if (valid_.sums_b_itself()) {
      std::fill_n(words_at(plan_.scratch.column_sums), part.n_end - part.n_begin, 0);
    }
    const bool is_empty = b.k == 0 || shape_.terms == 0;
    const bool reads_b_in_place = valid_.b_is_plain && rows == 1 && !valid_.sums_b_itself();
    if (is_empty || reads_b_in_place) clear_unless_accumulating(part, sums);
    if (is_empty) return;

    const dim groups = valid_.b_is_plain ? plan_.block_groups : block_groups_for(plan_, b.ld);
    const dim depth = even_block(b.k, groups * b.k_group, block_groups_multiple * b.k_group);
    for (dim index = 0; index < shape_.terms; ++index) {
      const gemm_term term = term_of(args_, index);
      if (reads_b_in_place) {
        const a_rows row = rows_of(term, part, 0);
        if (needs_row_sums()) sum_rows(row, 1, b.k);
        add_row_products(prepared_, b, {row.first, term.b}, part.n_begin, part.n_end, sums.first,
                         scratch_);
        continue;
      }
      for (dim k = 0, k_end = 0; k < b.k; k = k_end) {
        k_end = k + std::min(depth, b.k - k);
        multiply_block(term, part, k, k_end, sums);
        sums.accumulates = true;
      }
    }
  }

  static void clear_unless_accumulating(const gemm_range& part, const sums_block& sums) {
    for (dim row = 0; !sums.accumulates && row < part.m_end - part.m_begin; ++row) {
      std::memset(sums.first + row * sums.line_bytes, 0,
                  static_cast<std::size_t>((part.n_end - part.n_begin) * group_bytes));
    }
  }

  a_rows rows_of(const gemm_term& term, const gemm_range& part, dim k) const {
    const dim size = shape_.b.element_bytes();
    return {static_cast<const std::byte*>(term.a) + (part.m_begin * shape_.lda + k) * size,
            shape_.lda * size};
  }

  void multiply_block(const gemm_term& term, const gemm_range& part, dim k_begin, dim k_end,
                      sums_block sums) {
    const geometry& b = shape_.b;
    const dim rows = part.m_end - part.m_begin;
    const a_rows source = rows_of(term, part, k_begin);
    const k_split k = tiles_.split((k_end - k_begin) * b.element_bytes());
    const bool copies = copy_pays(source.line_bytes, part.n_end - part.n_begin);
    const a_block a = prepare_a(plan_, source, rows, k, copies, scratch_);
    if (needs_row_sums() || plan_.family.flips_b()) sum_rows(source, rows, k.bytes);

    const auto* elements = static_cast<const std::byte*>(term.b);
    if (!prepared_.b_packer) {
      return tiles_.multiply(a, rows, k, {b, elements, k_begin, part.n_begin, part.n_end}, sums);
    }
    std::byte* packed = scratch_ + plan_.scratch.b_packed;
    for (dim n = part.n_begin; n < part.n_end; n += plan_.packed_columns) {
      const dim columns = std::min(plan_.packed_columns, part.n_end - n);
      pack_b(*prepared_.b_packer,
             {elements + b.source_offset(k_begin, n) * b.element_bytes(),
              packed,
              {k_end - k_begin, columns, b.src_ld}},
             n - part.n_begin);
      const geometry block = packed_geometry(k_end - k_begin, columns);
      // The lines of plain B that are packed next arrive while these columns multiply.
      const dim next_offset = b.source_offset(k_begin, std::min(n + columns, part.n_end - 1));
      const bool lines_are_columns = b.order == source_order::n_by_k;
      const lookahead after{
          reinterpret_cast<std::uintptr_t>(elements + next_offset * b.element_bytes()),
          lines_are_columns ? columns : k_end - k_begin,
          lines_are_columns ? k.bytes : columns * b.element_bytes(),
          (lines_are_columns ? b.n : b.k) > 1 ? b.src_ld * b.element_bytes() : 0};
      tiles_.multiply(a, rows, k, {block, packed, 0, 0, columns, after}, sums);
      sums.first += columns * group_bytes;
    }
  }

  void pack_b(const transform& packer, transform_args args, dim first_column) const {
    std::uint32_t* part_sums = words_at(plan_.scratch.packed_column_sums);
    if (valid_.sums_b_itself()) args.column_sums = reinterpret_cast<std::int32_t*>(part_sums);
    args.stores = store_hint::cached;
    packer.execute(args);
    for (dim i = 0; valid_.sums_b_itself() && i < args.shape.n; ++i) {
      words_at(plan_.scratch.column_sums)[first_column + i] += part_sums[i];
    }
  }

  // Where `b_packer` puts a block.
  geometry packed_geometry(dim k, dim columns) const {
    geometry block = shape_.b;
    block.ld = block.panel_width = plan_.family.tile_strips * strip_columns;
    block.panel_stride = ((k + block.k_group - 1) & -block.k_group) * block.ld;
    block.whole_panels = columns / block.panel_width;
    return block;
  }

  // Fills `row_offsets` for this block of K, and adds the block to `row_sums`.
  void sum_rows(const a_rows& source, dim rows, dim elements) const {
    const auto zero_point =
        static_cast<std::uint32_t>(valid_.output.a_zero_point ? args_.output.a_zero_point : 0);
    // Flipping made a signed B larger by 128, and an unsigned one smaller.
    const auto flip_factor =
        static_cast<std::uint32_t>(valid_.b_type() == data_type::s8 ? -128 : 128);
    for (dim row = 0; row < rows; ++row) {
      const std::uint32_t sum =
          sum_of_row(source.first + row * source.line_bytes, elements, valid_.a_type);
      words_at(plan_.scratch.row_offsets)[row] = sum * flip_factor;
      if (!needs_row_sums()) continue;
      words_at(plan_.scratch.row_sums)[row] +=
          sum - zero_point * static_cast<std::uint32_t>(elements);
    }
  }

  // The kernel clamps before it adds the zero point, so that nothing can wrap.
  std::uint32_t bound_bits(double bound) const {
    if (valid_.c_is_float()) return std::bit_cast<std::uint32_t>(static_cast<float>(bound));
    if (valid_.c_element_bytes == 1) bound -= args_.output.c_zero_point;
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(bound));
  }

  void run_output_stage(const gemm_range& part, const sums_block& sums) const {
    const output_stage& stage = valid_.output;
    const output_operands& given = args_.output;
    const auto from_column = [&](const void* array, bool per_column) -> const void* {
      return per_column ? static_cast<const std::byte*>(array) + part.n_begin * group_bytes : array;
    };
    const bool fixed_per_column = stage.fixed_point == granularity::per_column;
    const output_call call{
        part.m_end - part.m_begin,
        part.n_end - part.n_begin,
        sums.first,
        sums.line_bytes,
        c_address(part),
        shape_.ldc * valid_.c_element_bytes,
        reinterpret_cast<std::int32_t*>(words_at(plan_.scratch.row_sums)),
        valid_.sums_b_itself() ? words_at(plan_.scratch.column_sums)
                               : from_column(given.column_sums, stage.a_zero_point),
        from_column(given.b_zero_points, stage.b_zero_points == granularity::per_column),
        from_column(given.bias, stage.bias != bias_type::none),
        from_column(given.multipliers, fixed_per_column),
        from_column(given.shifts, fixed_per_column),
        from_column(given.scales, stage.scales == granularity::per_column),
        given.a_zero_point,
        given.c_zero_point,
        bound_bits(bounds_.least),
        bound_bits(bounds_.most)};
    call_kernel(prepared_.output_stage, &call);
  }

  const prepared_product& prepared_;
  const valid_product& valid_;
  const gemm_plan& plan_;
  const product& shape_;
  const output_bounds& bounds_;
  const gemm_args& args_;
  std::byte* scratch_;
  tile_multiplier tiles_;
};

}  // namespace

void run_product(const prepared_product& prepared, const product& shape,
                 const output_bounds& bounds, const gemm_args& args) {
  driver(prepared, shape, bounds, args).run();
}

}  // namespace tilepack::multiplying
