// The drawings of docs/layout.md are what the library packs. A failure prints the right one.
#include <gtest/gtest.h>

#include <cstdint>
#include <fstream>
#include <iomanip>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace tilepack::test {
namespace {

constexpr std::uint16_t never_written = 0xFFFF;

// The source holds 1, 2, 3 and so on, row by row.
std::vector<std::uint16_t> packed_numbers(const transform& pack) {
  std::vector<std::uint16_t> src(pack.source_bytes() / 2);
  std::iota(src.begin(), src.end(), std::uint16_t{1});
  std::vector<std::uint16_t> dst(pack.padded_bytes() / 2, never_written);
  pack.execute(src.data(), dst.data());
  return dst;
}

// The start of each line, by the offset of its packed row.
std::map<dim, std::string> row_labels(const transform_desc& desc) {
  const packed_layout layout = resolve(desc);
  std::map<dim, std::string> labels;
  for (dim n = 0; n < desc.n; n += layout.panel_width) {
    for (dim k = 0; k < desc.k; k += layout.k_group) {
      const dim offset = element_offset(desc, k, n);
      std::ostringstream label;
      label << std::setw(10) << offset << std::setw(3) << k << std::setw(3) << n << " |";
      labels[offset] = label.str();
    }
  }
  return labels;
}

std::string drawing(const transform_desc& desc) {
  const transform pack(desc);
  const std::map<dim, std::string> labels = row_labels(desc);
  std::ostringstream out;
  out << "    offset  k  n |";
  dim offset = 0;
  for (const std::uint16_t value : packed_numbers(pack)) {
    if (labels.contains(offset)) out << '\n' << labels.at(offset);
    out << std::setw(offset++ % resolve(desc).k_group == 0 ? 4 : 3)
        << (value == never_written ? "." : std::to_string(value));
  }
  out << "\n    required_bytes " << pack.required_bytes() << ", padded_bytes "
      << pack.padded_bytes() << '\n';
  return out.str();
}

void expect_drawn(dim k, dim n, packed_layout layout) {
  std::ostringstream page;
  page << std::ifstream(TILEPACK_LAYOUT_PAGE).rdbuf();
  layout.type = data_type::bf16;
  const std::string expected = drawing({k, n, {layout.type}, layout});
  EXPECT_TRUE(page.str().find(expected) != std::string::npos) << "The page lacks\n" << expected;
}

TEST(Drawings, ShowGroupsAndAGap) { expect_drawn(4, 4, {.ld = 6}); }

TEST(Drawings, ShowEachColumnTail) {
  using enum column_tail;
  for (const column_tail tail : {untouched, zero_filled, narrowed}) {
    expect_drawn(3, 5, {.panel_width = 3, .tail = tail});
  }
}

TEST(Drawings, ShowEachLastBlock) {
  for (const block_tail last : {block_tail::shortened, block_tail::full_stride}) {
    expect_drawn(3, 4, {.k_group = 1, .panel_width = 2, .k_block = 2, .last_block = last});
  }
}

TEST(Drawings, ShowInterleavedColumns) {
  expect_drawn(2, 6, {.panel_width = 6, .column_interleave = 2});
}

}  // namespace
}  // namespace tilepack::test
