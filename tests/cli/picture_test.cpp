// Pictures, held against what real calls write into marked memory.
#include "src/cli/picture.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <tilepack/tilepack.hpp>
#include <vector>

#include "src/cli/sweep.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::cli {
namespace {

using memory = std::vector<std::uint8_t>;

std::uint32_t bits_at(const memory& bytes, dim offset, int bits, nibble_order order = {}) {
  const auto first = static_cast<std::size_t>(offset * bits / 8);
  if (bits == 4) {
    const bool is_low = (offset % 2 == 0) == (order == nibble_order::low_first);
    return is_low ? bytes.at(first) % 16U : bytes.at(first) / 16U;
  }
  std::uint32_t value = 0;
  for (auto i = static_cast<std::size_t>(bits / 8); i-- > 0;)
    value = value << 8U | bytes.at(first + i);
  return value;
}

// One call of a descriptor that moves random bits, into zeros and again into ones.
class marked_call {
 public:
  explicit marked_call(const transform_desc& desc)
      : desc_(desc),
        bits_(element_bits(desc.dst.type)),
        source_(transform::source_bytes(desc)),
        over_zeros_(transform::required_bytes(desc) + transform::padded_bytes(desc), 0x00),
        over_ones_(over_zeros_.size(), 0xFF) {
    std::mt19937 random;
    for (std::uint8_t& byte : source_) byte = static_cast<std::uint8_t>(random());
    std::vector<std::int32_t> sums(static_cast<std::size_t>(desc.n));
    const transform packer(desc);
    values_.resize(packer.buffer_bytes({}).scales);
    for (std::uint8_t& byte : values_) byte = static_cast<std::uint8_t>(random());
    for (memory* dst : {&over_zeros_, &over_ones_}) {
      packer.execute(test::only_named(desc, {.src = source_.data(),
                                             .dst = dst->data(),
                                             .column_sums = sums.data(),
                                             .scales = values_.data(),
                                             .zero_points = values_.data()}));
    }
  }

  bool shows(const map_cell& cell) const {
    const nibble_order order = unpacks() ? desc_.src.nibbles : desc_.dst.nibbles;
    const std::uint32_t found = bits_at(over_zeros_, cell.offset, bits_, order);
    if (found != bits_at(over_ones_, cell.offset, bits_, order))
      return cell.holds == content::untouched;
    if (cell.holds == content::element) return found == element(cell.k, cell.n);
    if (cell.holds == content::sum) return holds_sum(cell);
    if (cell.holds == content::scale) return holds_value(cell, desc_.scales);
    if (cell.holds == content::zero_point) return holds_value(cell, desc_.zero_points);
    return cell.holds == content::zero && found == 0;
  }

 private:
  bool unpacks() const { return desc_.kind == transform_kind::unpack; }

  std::uint32_t element(dim k, dim n) const {
    if (unpacks()) return bits_at(source_, element_offset(desc_, k, n), bits_, desc_.dst.nibbles);
    const bool by_k = desc_.src.order == source_order::k_by_n;
    const dim ld = std::max(desc_.src.ld, by_k ? desc_.n : desc_.k);
    return bits_at(source_, by_k ? k * ld + n : n * ld + k, bits_, desc_.src.nibbles);
  }

  bool holds_sum(const map_cell& cell) const {
    std::uint32_t sum = 0;
    for (dim k = 0; k < desc_.k && cell.n < desc_.n; ++k) {
      sum += desc_.dst.type == data_type::s8 ? (element(k, cell.n) ^ 0x80U) - 0x80U
                                             : element(k, cell.n);
    }
    sum *= static_cast<std::uint32_t>(desc_.sums_factor);
    for (dim byte = 0; byte < 4; ++byte, sum >>= 8U) {
      if (bits_at(over_ones_, cell.offset + byte, 8) != sum % 256) return false;
    }
    return true;
  }

  bool holds_value(const map_cell& cell, const std::optional<block_values>& array) const {
    if (!array) return false;
    const dim rows = array->k == automatic ? desc_.k : array->k;
    const dim index = cell.k / rows * desc_.n + cell.n;
    const int bits = element_bits(array->type);
    const auto stored = over_ones_.begin() + cell.offset * bits_ / 8;
    // A 4-bit zero point has a whole byte.
    if (bits == 4) return *stored % 16U == bits_at(values_, index, 4);
    return cell.k % rows == 0 &&
           std::equal(stored, stored + bits / 8, values_.begin() + index * bits / 8);
  }

  transform_desc desc_;
  int bits_;
  memory source_;
  memory values_;  // both the scales and the zero points
  memory over_zeros_;
  memory over_ones_;
};

testing::AssertionResult is_true_of(const marked_call& call, const picture& drawn) {
  for (const auto& [place, cells] : drawn.lines) {
    for (dim at = place.begin; place.kind == line_kind::gap && at < place.end; ++at) {
      if (!call.shows({at}))
        return testing::AssertionFailure() << "the gap's element " << at << " is written";
    }
    for (const map_cell& cell : cells) {
      if (!call.shows(cell))
        return testing::AssertionFailure() << "element " << cell.offset << " is drawn wrongly";
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult leaves_nothing_out(const transform_desc& desc, const picture& drawn) {
  dim covered = 0;
  dim elements = 0;
  for (const auto& [place, cells] : drawn.lines) {
    if (place.kind == line_kind::gap && place.begin == covered) covered = place.end;
    for (const map_cell& cell : cells) {
      if (cell.offset != covered) return testing::AssertionFailure() << "no cell at " << covered;
      covered += place.cell_width;
      elements += cell.holds == content::element ? 1 : 0;
    }
  }
  const bool reaches_end =
      covered * drawn.element_bits >= static_cast<dim>(8 * transform::required_bytes(desc));
  if (reaches_end && elements == desc.k * desc.n) return testing::AssertionSuccess();
  return testing::AssertionFailure() << elements << " elements, up to offset " << covered;
}

// The same destination from a source whose bits are only moved, so that each can be traced.
transform_desc without_arithmetic(transform_desc desc) {
  if (desc.kind == transform_kind::convert_packed) desc.kind = transform_kind::pack;
  desc.src.type = desc.dst.type;
  desc.scales = desc.zero_points = std::nullopt;
  desc.gather = index_type::none;
  if (!desc.dst.scales) return desc;
  const group_scales stored = *desc.dst.scales;
  desc.kind = transform_kind::pack;
  desc.src = {desc.dst.type};
  desc.scales = block_values{stored.type, stored.k, 1};
  if (stored.zero_points) desc.zero_points = block_values{desc.dst.type, stored.k, 1};
  return desc;
}

// The sweep has neither panels side by side nor gaps between blocks.
transform_desc with_other_strides(transform_desc desc, dim gap) {
  const packed_layout dense = resolve(desc);
  if (dense.k_block != automatic) {
    desc.dst.k_block_stride = dense.k_block_stride + gap;
  } else {
    desc.dst.panel_stride = dense.panel_width * dense.k_group + gap;
    desc.dst.ld = (desc.n / dense.panel_width + 1) * (dense.panel_width + gap);
  }
  return desc;
}

bool is_valid_and_small(const transform_desc& desc) try {
  return desc.k * desc.n != 0 &&
         transform::padded_bytes(desc) + transform::source_bytes(desc) < 12'000;
} catch (const error&) {
  return false;
}

TEST(Picture, IsWhatARealCallWrites) {
  std::map<std::string, int> seen;
  const auto check = [&](const transform_desc& desc, const char* strides) {
    if (!is_valid_and_small(desc)) return;
    const marked_call call(desc);
    const picture full = draw_destination(desc, detail::full);
    EXPECT_TRUE(is_true_of(call, full)) << desc;
    EXPECT_TRUE(leaves_nothing_out(desc, full)) << desc;
    EXPECT_TRUE(is_true_of(call, draw_destination(desc, detail::elided))) << desc;
    const std::string text = to_string(desc) + strides;
    for (const char* feature :
         {"=untouched", "=zero_filled", "=narrowed", "k_block=", "=full_stride",
          "k_block_stride=", "interleave=", "type=s4", "=high_first", "=after_each_panel",
          "=before_data", "=unpack", " varied", "dst.scales.k=32", "zero_points=true"}) {
      seen[feature] += text.find(feature) != std::string::npos ? 1 : 0;
    }
  };
  dim gap = 0;
  for_each_in_sweep(1, 1500, [&](const transform_desc& swept) {
    const transform_desc desc = without_arithmetic(swept);
    if (!is_valid_and_small(desc)) return;
    check(desc, "");
    check(with_other_strides(desc, ++gap % 5), " varied");
  });
  for (const auto& [feature, count] : seen) EXPECT_GE(count, 5) << feature;
}

TEST(Picture, OfAHugeMatrixIsShortAndHasItsCorners) {
  for (const std::string fields :
       {"k=1000001 n=1000001 dst.panel_width=32 dst.k_block=512", "k=3 n=1099511627776",
        "k=1099511627776 n=3", "k=1000001 n=1000001 kind=unpack",
        "k=1000001 n=1000001 dst.type=s4 dst.panel_width=32 dst.scales.zero_points=true"}) {
    const transform_desc desc = parse_transform_desc(fields + " src.type=bf16");
    const picture drawn = draw_destination(desc, detail::elided);
    EXPECT_LE(drawn.lines.size(), 32U) << fields;
    int corners = 0;
    for (const picture_line& line : drawn.lines) {
      EXPECT_LE(line.cells.size(), 16U) << fields;
      for (const map_cell& cell : line.cells) {
        if (cell.holds != content::element) continue;
        EXPECT_EQ(cell.offset, desc.kind == transform_kind::pack
                                   ? element_offset(desc, cell.k, cell.n)
                                   : cell.k * desc.n + cell.n);
        corners += cell.k % (desc.k - 1) == 0 && cell.n % (desc.n - 1) == 0 ? 1 : 0;
      }
    }
    EXPECT_EQ(corners, 4) << fields;
  }
}

}  // namespace
}  // namespace tilepack::cli
