#include "src/gemm/row_multiplier.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "src/core/data_types.hpp"
#include "src/core/steps.hpp"
#include "src/gemm/a_block.hpp"

namespace tilepack::multiplying {
namespace {

// Their sums take half of a small L1 cache.
constexpr dim most_added_columns = 4096;

template <class Sum>
void add_sum(std::byte* to, const std::byte* from) {
  Sum total;
  Sum addend;
  std::memcpy(&total, to, sizeof total);
  std::memcpy(&addend, from, sizeof addend);
  total += addend;
  std::memcpy(to, &total, sizeof total);
}

// An f32, or a 16-bit integer with zeros above it.
std::uint32_t widened_bits(const std::byte* element, data_type type) {
  std::uint32_t bits = static_cast<std::uint8_t>(*element);
  if (type == data_type::u8) return bits;
  if (type == data_type::s8) return static_cast<std::uint16_t>(static_cast<std::int8_t>(bits));
  if (type == data_type::bf16) return bits << 16 | static_cast<std::uint32_t>(element[1]) << 24;
  std::memcpy(&bits, element, sizeof bits);
  return bits;
}

struct row_product {
  const prepared_product& prepared;
  const geometry& matrix;
  const std::byte* a;
  const std::byte* b;

  const std::byte* b_at(dim k, dim n) const {
    return b + matrix.source_offset(k, n) * matrix.element_bytes();
  }

  // From n_by_k: a dot product for each column, a few columns at a time.
  void dot_columns(dim begin, dim end, std::byte* sums, std::byte* scratch) const {
    const scratch_layout& places = prepared.plan.scratch;
    const dim bytes = matrix.k * matrix.element_bytes();
    const dim tail_bytes = bytes % cache_line_bytes;
    const auto padded_tail = [&](const std::byte* line, std::byte* copy) {
      if (tail_bytes != 0)
        copy_padded(copy, line + bytes - tail_bytes, tail_bytes, cache_line_bytes);
      return copy;
    };
    tile_call call{};
    call.runs[0].steps = bytes / cache_line_bytes;
    call.runs[0].a = a;
    call.runs[1].steps = tail_bytes != 0 ? 1 : 0;
    call.runs[1].a = padded_tail(a, scratch + places.a_tail);
    call.sums = scratch + places.c_edge;
    // Each stream takes adjacent columns in turn, so that prefetching runs on into its next one.
    const dim spacing = steps_over(end - begin, lines_at_once);
    for (dim n = begin; n < begin + spacing; ++n) {
      for (dim i = 0; i < lines_at_once; ++i) {
        // The last column stands in for those that are missing.
        const std::byte* column = b_at(0, std::min(n + i * spacing, end - 1));
        call.runs[0].b[static_cast<std::size_t>(i)] = column;
        call.runs[1].b[static_cast<std::size_t>(i)] =
            padded_tail(column, scratch + places.b_tail + i * cache_line_bytes);
      }
      call_kernel(prepared.kernels->column_dots, &call);
      for (dim i = 0; i < lines_at_once && n + i * spacing < end; ++i) {
        std::byte* total = sums + (n - begin + i * spacing) * group_bytes;
        const std::byte* dot = call.sums + i * group_bytes;
        prepared.valid.is_integer() ? add_sum<std::uint32_t>(total, dot)
                                    : add_sum<float>(total, dot);
      }
    }
  }

  // From k_by_n: each row of B, times its element of A, is added to the sums.
  void add_rows(dim begin, dim end, std::byte* sums) const {
    for (dim n = begin; n < end; n += most_added_columns) {
      row_adds_call call{};
      call.sums = sums + (n - begin) * group_bytes;
      call.columns = std::min(most_added_columns, end - n);
      for (dim k = 0; k < matrix.k;) {
        const std::size_t rows = matrix.k - k >= lines_at_once ? lines_at_once : 1;
        for (std::size_t i = 0; i < rows; ++i, ++k) {
          call.b[i] = b_at(k, n);
          call.a_bits[i] = widened_bits(a + k * matrix.element_bytes(), prepared.valid.a_type);
        }
        call_kernel(rows == 1 ? prepared.kernels->one_row_add : prepared.kernels->row_adds, &call);
      }
    }
  }
};

}  // namespace

void add_row_products(const prepared_product& prepared, const geometry& matrix,
                      const gemm_term& row_and_b, dim begin, dim end, std::byte* sums,
                      std::byte* scratch) {
  const row_product product{prepared, matrix, static_cast<const std::byte*>(row_and_b.a),
                            static_cast<const std::byte*>(row_and_b.b)};
  if (matrix.order == source_order::n_by_k) return product.dot_columns(begin, end, sums, scratch);
  product.add_rows(begin, end, sums);
}

}  // namespace tilepack::multiplying
