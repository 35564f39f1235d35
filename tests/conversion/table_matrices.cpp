#include "tests/conversion/table_matrices.hpp"

#include <algorithm>
#include <sstream>

#include <tilepack/text.hpp>

#include "tests/support/buffers.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

bool agree(std::uint32_t actual, std::uint32_t expected, const conversion_table& table) {
  const std::uint32_t nan = table.loose_nan;
  if (nan == 0 || (expected & nan) != nan) return actual == expected;
  const std::uint32_t sign = 1U << (element_bits(table.destination) - 1);
  return (actual & (sign | nan)) == expected;
}

}  // namespace

table_matrices::table_matrices(const conversion_table& table, source_order order, dim side,
                               block_extents block)
    : table_(table),
      desc_{side, side, {table.source, order}, {table.destination}},
      side_(side),
      block_{or_default(block.k, side), or_default(block.n, side)},
      blocks_down_((side + block_.k - 1) / block_.k),
      blocks_across_((side + block_.n - 1) / block_.n),
      cells_(static_cast<std::size_t>(side * side)),
      src_(bytes_for(side * side, table.source)),
      dst_(transform::padded_bytes(desc_)) {
  if (table.scale_type) {
    desc_.scales = {*table.scale_type, block.k, block.n};
    scales_.resize(bytes_for(blocks_down_ * blocks_across_, *table.scale_type));
  }
  if (table.zero_point_type) {
    desc_.zero_points = {*table.zero_point_type, block.k, block.n};
    zero_points_.resize(bytes_for(blocks_down_ * blocks_across_, *table.zero_point_type));
  }
}

bool table_matrices::next() {
  if (next_cell_.row >= table_.rows()) return false;
  std::ranges::fill(dst_, stale);
  for (dim k = 0; k < blocks_down_; ++k) {
    for (dim n = 0; n < blocks_across_; ++n) fill_block(k, n);
  }
  return true;
}

// A block that outlasts its row of the table, or a matrix the table, starts that again.
void table_matrices::fill_block(dim block_k, dim block_n) {
  const bool by_k = desc_.src.order == source_order::k_by_n;
  const std::size_t row = next_cell_.row % table_.rows();
  const dim block = by_k ? block_k * blocks_across_ + block_n : block_n * blocks_down_ + block_k;
  if (desc_.scales) element_view(scales_.data(), desc_.scales->type).set(block, table_.scales[row]);
  if (desc_.zero_points) {
    element_view(zero_points_.data(), desc_.zero_points->type).set(block, table_.zero_points[row]);
  }

  const element_view src(src_.data(), table_.source);
  const dim k_end = std::min(side_, (block_k + 1) * block_.k);
  const dim n_end = std::min(side_, (block_n + 1) * block_.n);
  for (dim k = block_k * block_.k; k < k_end; ++k) {
    for (dim n = block_n * block_.n; n < n_end; ++n) {
      const std::size_t input = next_cell_.input++ % table_.inputs.size();
      cell_at(k, n) = {row, input};
      src.set(by_k ? k * side_ + n : n * side_ + k, table_.inputs[input]);
    }
  }
  if (next_cell_.input >= table_.inputs.size()) next_cell_ = {next_cell_.row + 1, 0};
}

transform_args table_matrices::args() {
  return {.src = src_.data(),
          .dst = dst_.data(),
          .scales = desc_.scales ? scales_.data() : nullptr,
          .zero_points = desc_.zero_points ? zero_points_.data() : nullptr};
}

std::string table_matrices::first_difference() {
  const element_view dst(dst_.data(), table_.destination);
  const dim group = k_group_of(desc_.dst);
  for (dim k = 0; k < side_; ++k) {
    const dim row_offset = k / group * side_ * group + k % group;
    for (dim n = 0; n < side_; ++n) {
      const auto [row, input] = cell_at(k, n);
      const std::uint32_t actual = dst.get(row_offset + n * group);
      if (agree(actual, table_.result(row, input), table_)) continue;
      std::ostringstream text;
      text << desc_ << ": at (" << k << ", " << n << "), " << std::hex << std::showbase
           << table_.inputs[input];
      if (desc_.scales) text << " with scale " << table_.scales[row];
      if (desc_.zero_points) text << " with zero point " << table_.zero_points[row];
      text << " gives " << actual << ", not " << table_.result(row, input);
      return text.str();
    }
  }
  return "";
}

}  // namespace tilepack::test
