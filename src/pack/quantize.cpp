#include "src/pack/quantize.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tilepack/text.hpp>

#include "src/core/steps.hpp"

namespace tilepack::packing {
namespace {

// The kernel takes whole vectors of columns and multiples of this many rows, where they lie. The
// edges of the matrix, and gathered rows, go through the stack with zeros around them.
constexpr dim staged_rows = scale_rows_multiple;

// How far ahead in each stored row it prefetches. Those rows are too many for the CPU to follow.
constexpr dim across_prefetch_bytes = 256;
constexpr dim down_prefetch_bytes = 768;

// A group is read twice, so its lines must stay in L1. Those of 16 `n_by_k` columns do not if their
// stride puts them into one cache set or two, as it does in most language models.
dim vector_columns(const valid_desc& valid, isa target) {
  constexpr dim aliasing_bytes = 2048;
  const transform_desc& desc = valid.desc;
  const dim ld = desc.src.ld == automatic ? desc.k : desc.src.ld;
  const bool may_alias = desc.src.order == source_order::n_by_k &&
                         (ld == at_run_time || ld % (8 * aliasing_bytes / valid.plain_bits) == 0);
  return most_quantized_columns / (target < isa::avx512 || may_alias ? 2 : 1);
}

void copy_bytes(void* to, const void* from, dim bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

class window_quantizer {
 public:
  window_quantizer(const valid_desc& valid, const quantizer_key& key, jit::pack_kernel kernel,
                   const call& asked, const transform_args& args)
      : valid_(valid),
        kernel_(kernel),
        m_(asked.matrix),
        window_(asked.window),
        args_(args),
        vector_columns_(key.columns),
        source_bytes_(m_.plain_bits / 8) {}

  // Along the stored rows of the source, as prefetchers expect.
  void run() {
    if (m_.order == source_order::k_by_n) {
      for (dim k = window_.k_begin; k < window_.k_end; k += m_.scale_rows) across_columns(k);
    } else {
      for (dim n = window_.n_begin; n < window_.n_end;) n += down_columns(n);
    }
    const region written = with_padding(m_, window_);
    write_zeros(
        {round_up(window_.k_end, m_.k_group), written.k_end, window_.n_begin, window_.n_end});
    write_zeros({written.k_begin, written.k_end, window_.n_end, written.n_end});
  }

 private:
  dim columns_in_panel(dim n, dim end) const {
    return std::min(end, (divide(n, m_.panel_width) + 1) * m_.panel_width) - n;
  }
  dim rows_of_group(dim k) const { return std::min(m_.scale_rows, m_.k - k); }

  std::byte* packed(dim offset_bytes) const {
    return static_cast<std::byte*>(args_.dst) + offset_bytes;
  }
  std::byte* elements_at(dim k, dim n) const {
    return packed(m_.packed_offset(k, n) * m_.packed_bits / 8);
  }
  const std::byte* source_at(dim k, dim n) const {
    return static_cast<const std::byte*>(args_.src) + m_.source_offset(k, n) * source_bytes_;
  }

  void across_columns(dim k) {
    const dim rows = rows_of_group(k);
    const bool is_direct = !valid_.gathers() && rows % staged_rows == 0;
    const dim columns_ahead = across_prefetch_bytes / source_bytes_;
    call_.source_step = vector_columns_ * source_bytes_;
    call_.packed_step = vector_columns_ * group_bytes;
    call_.scales_step = vector_columns_ * m_.scale_bytes;
    call_.zero_points_step = vector_columns_;
    for (dim n = window_.n_begin, columns = 0; n < window_.n_end; n += columns) {
      columns = columns_in_panel(n, window_.n_end);
      if (!is_direct || columns < vector_columns_) {
        columns = std::min(columns, vector_columns_);
        quantize_edge(k, n, columns);
        continue;
      }
      columns = std::min(columns & -vector_columns_, columns_ahead);
      const bool has_more = n + columns + columns_ahead <= window_.n_end;
      quantize_in_place(k, n, rows, divide(columns, vector_columns_),
                        has_more ? across_prefetch_bytes : 0);
    }
  }

  // Returns how many columns it took.
  dim down_columns(dim n) {
    const dim columns = std::min(columns_in_panel(n, window_.n_end), vector_columns_);
    const bool is_direct = !valid_.gathers() && columns == vector_columns_;
    const dim groups = is_direct ? (window_.k_end - window_.k_begin) / m_.scale_rows : 0;
    if (groups != 0) {
      const dim step = call_.source_step = m_.scale_rows * source_bytes_;
      call_.packed_step = m_.scale_rows * m_.ld * m_.packed_bits / 8;
      call_.scales_step = call_.zero_points_step = -m_.record_bytes();
      // The early groups prefetch later ones, and those the first of the next columns.
      const dim late = std::min(groups, steps_over(down_prefetch_bytes, step));
      const dim early = groups - late;
      if (early != 0) quantize_in_place(window_.k_begin, n, m_.scale_rows, early, late * step);
      const bool has_more = n + 2 * columns <= window_.n_end;
      quantize_in_place(window_.k_begin + early * m_.scale_rows, n, m_.scale_rows, late,
                        has_more ? columns * m_.src_ld * source_bytes_ - early * step : 0);
    }
    for (dim k = window_.k_begin + groups * m_.scale_rows; k < window_.k_end; k += m_.scale_rows) {
      quantize_edge(k, n, columns);
    }
    return columns;
  }

  void quantize_in_place(dim k, dim n, dim rows, dim groups, dim prefetch_distance) {
    const dim group = divide(k, m_.scale_rows);
    call_.groups = groups;
    call_.rows = rows;
    call_.prefetch_distance = prefetch_distance;
    call_.source_stride = m_.plain_rows() > 1 ? m_.src_ld * source_bytes_ : 0;
    call_.packed_stride = m_.ld * group_bytes;
    call_.scales = packed(m_.scale_offset_bytes(group, n));
    call_.zero_points = m_.has_zero_points ? packed(m_.zero_point_offset_bytes(group, n)) : nullptr;
    kernel_(source_at(k, n), elements_at(k, n), &call_);
  }

  // One group of at most a vector of columns. If it has several parts, the staged ones run twice:
  // at first only to find their extremes.
  void quantize_edge(dim k, dim n, dim columns) {
    const dim end = k + rows_of_group(k);
    const bool has_body = !valid_.gathers() && columns == vector_columns_;
    const dim body_end = has_body ? k + ((end - k) & -staged_rows) : k;
    for (dim row = body_end; row < end && end - k > staged_rows; row += staged_rows) {
      quantize_staged(row, n, columns);
      call_.known = call_.reached;
    }
    if (body_end != k) {
      quantize_in_place(k, n, body_end - k, 1, 0);
      call_.known = call_.reached;
    }
    for (dim row = body_end; row < end; row += staged_rows) {
      quantize_staged(row, n, columns);
      copy_out(row, n, columns);
    }
    call_.known = {};
  }

  void quantize_staged(dim k, dim n, dim columns) {
    const dim rows = std::min(staged_rows, m_.k - k);
    const bool by_k = m_.order == source_order::k_by_n;
    const dim stride = (by_k ? vector_columns_ : staged_rows) * source_bytes_;
    if (rows < staged_rows || columns < vector_columns_) staged_source_ = {};
    for (dim line = 0; line < (by_k ? rows : columns); ++line) {
      dim stored = (by_k ? k : n) + line;
      if (valid_.gathers()) stored = index_at(valid_, args_.indices, stored);
      copy_bytes(staged_source_.data() + line * stride,
                 by_k ? source_at(stored, n) : source_at(k, stored),
                 (by_k ? columns : rows) * source_bytes_);
    }
    call_.groups = 1;
    call_.rows = staged_rows;
    call_.prefetch_distance = 0;
    call_.source_stride = stride;
    call_.packed_stride = sizeof(vector_of_words);
    call_.scales = staged_scales_.data();
    call_.zero_points = staged_zero_points_.data();
    kernel_(staged_source_.data(), staged_elements_.data(), &call_);
  }

  void copy_out(dim k, dim n, dim columns) {
    const dim group = divide(k, m_.scale_rows);
    copy_bytes(packed(m_.scale_offset_bytes(group, n)), staged_scales_.data(),
               columns * m_.scale_bytes);
    if (m_.has_zero_points) {
      copy_bytes(packed(m_.zero_point_offset_bytes(group, n)), staged_zero_points_.data(), columns);
    }
    for (vector_of_words& words : staged_elements_) {
      // Padding is zero bits, whatever a zero is quantized to.
      if (m_.k - k < m_.k_group) {
        for (std::uint32_t& word : words) word &= (1U << (m_.k - k) * m_.packed_bits) - 1;
      }
      copy_bytes(elements_at(k, n), words.data(), columns * group_bytes);
      k += m_.k_group;
      if (k >= m_.k || k % staged_rows == 0) return;
    }
  }

  void write_zeros(const region& part) const {
    for (dim n = part.n_begin, columns = 0; n < part.n_end; n += columns) {
      columns = columns_in_panel(n, part.n_end);
      for (dim k = part.k_begin; k < part.k_end; k += m_.k_group) {
        std::memset(elements_at(k, n), 0, static_cast<std::size_t>(columns * group_bytes));
      }
    }
  }

  using vector_of_words = std::array<std::uint32_t, most_quantized_columns>;

  const valid_desc& valid_;
  jit::pack_kernel kernel_;
  const geometry& m_;
  const region& window_;
  const transform_args& args_;
  dim vector_columns_;
  dim source_bytes_;  // of an element
  quantize_call call_{};
  std::array<std::byte, staged_rows * sizeof(vector_of_words)> staged_source_{};
  std::array<vector_of_words, staged_rows / group_bytes> staged_elements_{};
  vector_of_words staged_scales_{};
  vector_of_words staged_zero_points_{};
};

}  // namespace

quantizer_key quantizer_key_of(const valid_desc& valid, isa target) {
  const transform_desc& desc = valid.desc;
  const group_scales scales = desc.dst.scales.value_or(group_scales{});
  return {target,
          desc.src.type,
          desc.src.order,
          desc.dst.type,
          scales.type,
          scales.zero_points,
          vector_columns(valid, target)};
}

std::string to_string(const quantizer_key& key) {
  using tilepack::to_string;
  return to_string(key.source) + " " + to_string(key.order) + " -> " + to_string(key.elements) +
         ", finding " + to_string(key.scales) + " scales" +
         (key.has_zero_points ? " and zero points" : "") + " for " + std::to_string(key.columns) +
         " columns at a time";
}

// Out of line, so that the other kinds of call do not carry its stack frame.
[[gnu::noinline]] void quantize_window(const valid_desc& valid, const quantizer_key& key,
                                       jit::pack_kernel kernel, const call& asked,
                                       const transform_args& args) {
  window_quantizer(valid, key, kernel, asked, args).run();
}

}  // namespace tilepack::packing
