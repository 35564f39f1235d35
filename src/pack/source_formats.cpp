#include "src/pack/source_formats.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/core/elements.hpp"
#include "src/core/names.hpp"
#include "src/core/refuse.hpp"
#include "src/core/steps.hpp"

namespace tilepack::packing {
namespace {

constexpr dim gguf_block_rows = 32;

// Every format but GGUF packs its elements and zero points into 32-bit words.
constexpr dim in_word(dim bits) { return 8 * group_bytes / bits; }

data_type gguf_scale_type(data_type elements) {
  return elements == data_type::f4_e2m1 ? data_type::f8_e8m0 : data_type::f16;
}
dim gguf_scale_bytes(const valid_desc& valid) {
  return row_of(gguf_scale_type(valid.desc.src.type)).bits / 8;
}
dim gguf_block_bytes(const valid_desc& valid) {
  return gguf_scale_bytes(valid) + gguf_block_rows * valid.plain_bits / 8;
}

// An AWQ word holds the even columns, and then the odd ones.
dim awq_offset(dim plain_offset) {
  return (plain_offset & -8) + plain_offset % 2 * 4 + plain_offset % 8 / 2;
}

// The sign bits of 64 bits of elements, if the format counts those up from their least value.
std::uint64_t offset_bits(const source_layout& src) {
  if (src.type == data_type::s4) return 0x8888888888888888;
  const bool is_offset = src.type == data_type::s8 && src.format != source_format::gguf;
  return is_offset ? 0x8080808080808080 : 0;
}

std::uint32_t load_in_format(const source_layout& src, const void* buffer, dim offset) {
  const data_type_row& type = row_of(src.type);
  return reference::load_code(buffer, offset, type.bits) ^
         (static_cast<std::uint32_t>(offset_bits(src)) & type.mask());
}

dim element_offset_in_format(const valid_desc& valid, const geometry& m, dim k, dim n) {
  const dim each = in_word(m.plain_bits);
  switch (valid.desc.src.format) {
    case source_format::gguf: {
      const dim first = gguf_block_offset_bytes(valid, m, k, n) + gguf_scale_bytes(valid);
      const dim row = k % gguf_block_rows;
      // The first half of a block has the low nibbles.
      return m.plain_bits == 8 ? first + row : 2 * (first + row % 16) + row / 16;
    }
    case source_format::awq:
      return awq_offset(k * m.n + n);
    case source_format::compressed_tensors:
      return n * round_up(m.k, each) + k;
    default:
      return (k / each * m.n + n) * each + k % each;
  }
}

dim zero_point_offset_in_format(const valid_desc& valid, const geometry& m, const value_grid& grid,
                                dim k, dim n) {
  if (valid.desc.src.format == source_format::awq) return awq_offset(grid.offset(k, n));
  if (valid.desc.src.format != source_format::compressed_tensors) return grid.offset(k, n);
  // A word holds one group of neighbouring columns.
  const dim each = in_word(grid.bits);
  const dim groups = grid.offset(m.k - 1, 0) + 1;
  return (divide(n, each) * groups + grid.offset(k, 0)) * each + (n & (each - 1));
}

template <class Word>
Word load_word(const std::uint8_t* from) {
  Word word{};
  std::memcpy(&word, from, sizeof word);
  return word;
}
template <class Word>
void store_word(std::uint8_t* to, Word word) {
  std::memcpy(to, &word, sizeof word);
}

// Each pair of bytes gives one byte of the first half of the block, and one of the second.
void restore_gguf_nibbles(const std::uint8_t* from, std::uint8_t* to, std::uint8_t flipped) {
  using eight_pairs = std::uint16_t __attribute__((vector_size(16)));
  using eight_bytes = std::uint8_t __attribute__((vector_size(8)));
  const auto pairs = load_word<eight_pairs>(from);
  const auto store = [&](std::uint8_t* half, eight_pairs bytes) {
    store_word(half, __builtin_convertvector(bytes, eight_bytes) ^ flipped);
  };
  store(to, (pairs & 0x0F) | (pairs >> 4 & 0xF0));
  store(to + 8, (pairs >> 4 & 0x0F) | (pairs >> 8 & 0xF0));
}

// Two exchanges deal the nibbles of the two halves out in turn.
std::uint32_t restored_awq_word(std::uint32_t word) {
  std::uint32_t traded = (word ^ word >> 8) & 0x0000FF00;
  word ^= traded | traded << 8;
  traded = (word ^ word >> 4) & 0x00F000F0;
  return word ^ (traded | traded << 4);
}

void restore_column(const valid_desc& valid, const geometry& m, const std::uint8_t* src,
                    const region& part, dim n, std::uint8_t* to) {
  const source_layout& layout = valid.desc.src;
  const auto flipped = static_cast<std::uint8_t>(offset_bits(layout));
  const auto bytes = static_cast<dim>(bytes_of(part.k_end - part.k_begin, m.plain_bits));
  const std::uint8_t* from =
      src + element_offset_in_format(valid, m, part.k_begin, n) * m.plain_bits / 8;
  if (layout.format == source_format::compressed_tensors) {
    for (dim i = 0; i < bytes; ++i) to[i] = from[i] ^ flipped;
  } else if (layout.format != source_format::gguf) {
    const dim stride = m.n;
    for (dim i = 0; i < bytes; i += group_bytes) {
      store_word(to + i, load_word<std::uint32_t>(from + i * stride));
    }
  } else if (const dim block_bytes = gguf_block_bytes(valid); m.plain_bits == 8) {
    for (dim i = 0; i < bytes / 32; ++i) std::memcpy(to + 32 * i, from + i * block_bytes, 32);
  } else {
    for (dim i = 0; i < bytes / 16; ++i) {
      restore_gguf_nibbles(from + i * block_bytes, to + 16 * i, flipped);
    }
  }
}

}  // namespace

std::optional<block_values> scales_of_source(const transform_desc& desc) {
  if (desc.src.format != source_format::gguf) return desc.scales;
  return block_values{gguf_scale_type(desc.src.type), gguf_block_rows, 1};
}

void check_source_format(const transform_desc& desc) {
  using enum data_type;
  const source_layout& src = desc.src;
  const auto require = [&](bool holds, auto... what) {
    if (holds) return;
    refuse(status::invalid_argument, "src.format is ", find_row(source_formats, src.format)->name,
           ", which needs ", what...);
  };
  const auto require_type = [&](bool holds, const char* types) {
    require(holds, "a src.type of ", types, ", not ",
            checked_row(data_types, src.type, "src.type").name);
  };
  require(desc.dst.scales && desc.kind == transform_kind::pack, "dst.scales, and a kind of pack");
  require(src.ld == automatic && src.nibbles == nibble_order::low_first &&
              desc.gather == index_type::none,
          "src.ld, src.nibbles and gather at their defaults");
  const bool is_signed =
      src.format == source_format::gguf || src.format == source_format::compressed_tensors;
  require(src.order == (is_signed ? source_order::n_by_k : source_order::k_by_n), "a src.order of ",
          is_signed ? "n_by_k" : "k_by_n");
  if (src.format == source_format::gguf) {
    require_type(src.type == s4 || src.type == s8 || src.type == f4_e2m1,
                 "s4 for Q4_0, s8 for Q8_0 or f4_e2m1 for MXFP4");
    return require(!desc.scales && !desc.zero_points,
                   "scales and zero_points unset, as its blocks hold their own");
  }
  if (is_signed) {
    require_type(src.type == s4 || src.type == s8, "s4 or s8");
  } else {
    const bool is_awq = src.format == source_format::awq;
    require_type(src.type == u4 || (src.type == u8 && !is_awq), is_awq ? "u4" : "u4 or u8");
    require(desc.zero_points.has_value(), "zero_points");
  }
  require(desc.scales.has_value(), "scales");
  const block_values one_for_each_scale{src.type, desc.scales.value_or(block_values{}).k, 1};
  require(!desc.zero_points || desc.zero_points == one_for_each_scale,
          "zero_points with the type of src, the k of scales, an n of 1, and nothing else set");
}

run_time_shape least_shape_of_format(const valid_desc& valid) {
  if (valid.desc.src.format == source_format::gguf) return {gguf_block_rows, 1};
  const dim word = in_word(valid.plain_bits);
  return {valid.takes_group_indices() ? word : 1,
          valid.desc.src.order == source_order::k_by_n ? word : 1};
}

void check_format_shape(const valid_desc& valid, const geometry& m) {
  const source_format format = valid.desc.src.format;
  const auto require = [&](dim extent, const char* field, dim multiple) {
    if (extent % multiple == 0) return;
    refuse(status::invalid_argument, field, " is ", extent, ", but src.format is ",
           find_row(source_formats, format)->name, ", which only has multiples of ", multiple);
  };
  const run_time_shape least = least_shape_of_format(valid);
  require(m.k, "k", least.k);
  require(m.n, "n", least.n);
}

void check_group_indices(const valid_desc& valid, const region& window, const void* indices) {
  if (!valid.takes_group_indices()) return;
  const dim group_rows = valid.desc.scales.value_or(block_values{}).k;
  for (dim k = window.k_begin; k < window.k_end && !window.empty(); ++k) {
    const auto group = static_cast<std::int32_t>(reference::load_code(indices, k, 32));
    const dim in_order = group_rows == automatic ? 0 : k / group_rows;
    if (group == in_order) continue;
    refuse(status::unsupported, "indices[", k, "], which is g_idx, is ", group, " and not ",
           in_order, ", but act-order is not supported: a group must be a run of rows; use a ",
           "model with desc_act off or with static groups");
  }
}

std::uint32_t element_in_format(const valid_desc& valid, const geometry& matrix, const void* src,
                                dim k, dim n) {
  return load_in_format(valid.desc.src, src, element_offset_in_format(valid, matrix, k, n));
}

std::uint32_t zero_point_in_format(const valid_desc& valid, const geometry& matrix,
                                   const value_grid& grid, const void* zero_points, dim k, dim n) {
  const dim offset = zero_point_offset_in_format(valid, matrix, grid, k, n);
  if (valid.desc.src.format != source_format::gptq) {
    return load_in_format(valid.desc.src, zero_points, offset);
  }
  // The ones were taken from the whole word, so a zero point of 0 has borrowed from its neighbour.
  const dim each = in_word(grid.bits);
  const std::uint32_t word = reference::load_code(zero_points, divide(offset, each), 32) +
                             (grid.bits == 4 ? 0x11111111 : 0x01010101);
  return reference::load_code(&word, offset & (each - 1), grid.bits);
}

dim gguf_block_offset_bytes(const valid_desc& valid, const geometry& matrix, dim k, dim n) {
  return (n * (matrix.k / gguf_block_rows) + k / gguf_block_rows) * gguf_block_bytes(valid);
}

std::size_t source_bytes_in_format(const valid_desc& valid, const geometry& m,
                                   const region& window) {
  const dim end = element_offset_in_format(valid, m, window.k_end - 1, window.n_end - 1) + 1;
  const bool is_gguf = valid.desc.src.format == source_format::gguf;
  return bytes_of(is_gguf ? end : round_up(end, in_word(m.plain_bits)), m.plain_bits);
}

std::size_t zero_point_bytes_in_format(const valid_desc& valid, const geometry& m,
                                       const value_grid& grid, const region& window) {
  const dim last = zero_point_offset_in_format(valid, m, grid, window.k_end - 1, window.n_end - 1);
  return bytes_of(round_up(last + 1, in_word(grid.bits)), grid.bits);
}

restored_shape shape_of_restored(const valid_desc& valid) {
  const dim elements = 8 * restored_bytes / valid.plain_bits;
  if (valid.desc.src.format == source_format::awq) {
    return {source_order::k_by_n, scale_rows_multiple, elements / scale_rows_multiple};
  }
  constexpr dim columns = 16;
  return {source_order::n_by_k, elements / columns, columns};
}

void restore_plain(const valid_desc& valid, const geometry& m, const void* src, const region& part,
                   const geometry& block, std::uint8_t* plain) {
  const auto* bytes = static_cast<const std::uint8_t*>(src);
  const auto place = [&](dim k, dim n) {
    return plain + block.source_offset(k, n) * m.plain_bits / 8;
  };
  if (block.order == source_order::n_by_k) {
    for (dim n = part.n_begin; n < part.n_end; ++n) {
      restore_column(valid, m, bytes, part, n, place(part.k_begin, n));
    }
    return;
  }
  const dim first = part.n_begin & -in_word(4);
  const dim row_bytes = round_up(part.n_end - first, in_word(4)) / 2;
  for (dim k = part.k_begin; k < part.k_end; ++k) {
    const std::uint8_t* from = bytes + (k * m.n + first) / 2;
    std::uint8_t* to = place(k, first);
    for (dim i = 0; i < row_bytes; i += group_bytes) {
      store_word(to + i, restored_awq_word(load_word<std::uint32_t>(from + i)));
    }
  }
}

}  // namespace tilepack::packing
