// Each preset against its engine's layout, which is spelled out here in the order of its bytes.
// docs/presets.md says where each comes from. oneDNN's is in tests/onednn, beside the real thing.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include <tilepack/presets.hpp>

#include "tests/support/buffers.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

using namespace presets;
using enum data_type;
using enum source_order;
using testing::ElementsAre;

using byte_list = std::vector<std::uint8_t>;
using extents = std::pair<dim, dim>;
using preset = std::function<transform_desc(dim k, dim n)>;

std::size_t as_size(dim count) { return static_cast<std::size_t>(count); }

// A K x N source of seeded bits, with `gap` elements after each stored row.
struct plain_matrix {
  plain_matrix(data_type type, source_order stored_as, extents shape, dim gap = 0)
      : k(shape.first),
        n(shape.second),
        element_bytes(element_bits(type) / 8),
        order(stored_as),
        ld((order == k_by_n ? n : k) + gap),
        bytes(as_size((order == k_by_n ? k : n) * ld * element_bytes)) {
    std::mt19937 random(static_cast<unsigned>(bytes.size()));
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  }

  const std::uint8_t* at(dim row, dim column) const {
    return bytes.data() + (order == k_by_n ? row * ld + column : column * ld + row) * element_bytes;
  }

  dim k;
  dim n;
  dim element_bytes;
  source_order order;
  dim ld;
  byte_list bytes;
};

// An engine's buffer, from its first byte to its last.
class engine_buffer {
 public:
  explicit engine_buffer(const plain_matrix& from) : from_(from) {}

  // `count` values down a column. Those outside the matrix are zero.
  void add_run(dim first_row, dim count, dim column) {
    for (dim row = first_row; row < first_row + count; ++row) {
      const bool inside = row < from_.k && column < from_.n;
      for (dim i = 0; i < from_.element_bytes; ++i)
        bytes_.push_back(inside ? from_.at(row, column)[i] : std::uint8_t{0});
    }
  }

  // The same rows of adjacent columns, `group` rows at a time.
  void add_panel(dim first_row, dim rows, dim first_column, dim columns, dim group) {
    for (dim row = first_row; row < first_row + rows; row += group)
      for (dim column = 0; column < columns; ++column) add_run(row, group, first_column + column);
  }

  // The column as signed bytes.
  void add_sum(dim column, std::int32_t factor) {
    std::int32_t sum = 0;
    for (dim row = 0; row < from_.k && column < from_.n; ++row)
      sum += factor * static_cast<std::int8_t>(*from_.at(row, column));
    bytes_.resize(bytes_.size() + sizeof sum);
    std::memcpy(&bytes_[bytes_.size() - sizeof sum], &sum, sizeof sum);
  }

  void skip(dim count) { bytes_.resize(bytes_.size() + as_size(count), stale); }

  const byte_list& bytes() const { return bytes_; }

 private:
  const plain_matrix& from_;
  byte_list bytes_;
};

class packing_presets : public each_isa {
 protected:
  // With the extents fixed, and with them given at run time.
  static void expect_packs(const preset& describe, const plain_matrix& src,
                           const engine_buffer& expected, dim engine_bytes) {
    for (const transform_desc& desc :
         {describe(src.k, src.n), describe(at_run_time, at_run_time)}) {
      const transform pack = make(desc);
      byte_list dst(as_size(engine_bytes), stale);
      transform_args args{src.bytes.data(), dst.data()};
      if (desc.k == at_run_time) args.shape = {.k = src.k, .n = src.n};
      if (desc.src.ld == at_run_time) args.shape.src_ld = src.ld;
      EXPECT_EQ(pack.padded_bytes(args), dst.size()) << desc;
      run([&] { pack.execute(args, src.bytes.size(), dst.size()); });
      EXPECT_EQ(dst, expected.bytes()) << desc << "\nfor " << src.k << " x " << src.n;
    }
  }

  // Elements [first, first + count) of what a source of 1, 2, 3 and so on becomes.
  template <class Element>
  static std::vector<Element> packed_counting(const transform_desc& desc, std::size_t first,
                                              std::size_t count) {
    const transform pack = make(desc);
    const auto src = counting<Element>(as_size(desc.k * desc.n));
    std::vector<Element> dst(pack.padded_bytes() / sizeof(Element), stale);
    run([&] {
      pack.execute(src.data(), src.size() * sizeof(Element), dst.data(), pack.padded_bytes());
    });
    std::vector<Element> part;
    for (std::size_t i = first; i < first + count; ++i) part.push_back(dst.at(i));
    return part;
  }

  // Stores each token of a vLLM block alone, in a shuffled order, as slots may be handed out.
  // `place` gives the element offset of one of a token's values.
  static void expect_stores_tokens(const transform_desc& desc, dim block_size, dim head_size,
                                   dim matrix_window::*begin, dim matrix_window::*end,
                                   const std::function<dim(dim token, dim channel)>& place) {
    const plain_matrix tokens(desc.src.type, k_by_n, {block_size, head_size});
    const std::size_t element_bytes = as_size(tokens.element_bytes);
    const transform store = make(desc);
    ASSERT_EQ(store.required_bytes(), tokens.bytes.size()) << desc;
    byte_list cache(tokens.bytes.size(), stale);
    byte_list expected = cache;
    for (dim step = 0; step < block_size; ++step) {
      const dim token = step * 13 % block_size;
      transform_args args{tokens.at(token, 0), cache.data()};
      args.window.*begin = token;
      args.window.*end = token + 1;
      args.plain_is_window = true;
      run([&] { store.execute(args, as_size(head_size) * element_bytes, cache.size()); });
      for (dim channel = 0; channel < head_size; ++channel) {
        std::memcpy(&expected.at(as_size(place(token, channel)) * element_bytes),
                    tokens.at(token, channel), element_bytes);
      }
      ASSERT_EQ(cache, expected) << desc << "\nafter token " << token;
    }
  }
};

TILEPACK_SUITE_OVER(Presets, packing_presets, packing_isas());

TEST_P(Presets, PyTorchKeysAreOneMatrixOfPairsForEachSplit) {
  for (const extents& shape : {extents{64, 70}, {7, 1029}, {2, 512}}) {
    const auto [head_size, tokens] = shape;
    const data_type type = tokens == 512 ? f16 : bf16;
    const plain_matrix keys(type, n_by_k, shape, /*gap=*/head_size);
    engine_buffer expected(keys);
    for (dim token = 0; token < tokens; token += 512)
      expected.add_panel(0, head_size, token, std::min<dim>(512, tokens - token), 2);
    expect_packs([&](dim k, dim n) { return pytorch_attention_keys(type, n, k, at_run_time); },
                 keys, expected, round_up(head_size, 2) * tokens * 2);
  }
}

TEST_P(Presets, PyTorchValuesAreTheSplitsOneAfterAnother) {
  for (const extents& shape : {extents{70, 64}, {1029, 7}}) {
    const auto [tokens, head_size] = shape;
    const plain_matrix values(bf16, k_by_n, shape, /*gap=*/head_size);
    engine_buffer expected(values);
    for (dim token = 0; token < tokens; token += 512)
      expected.add_panel(token, std::min<dim>(512, tokens - token), 0, head_size, 2);
    expect_packs([&](dim k, dim n) { return pytorch_attention_values(bf16, k, n, values.ld); },
                 values, expected, round_up(tokens, 2) * head_size * 2);
  }
}

TEST_P(Presets, PyTorchPadsOddExtentsWithZeros) {
  EXPECT_THAT(packed_counting<std::uint16_t>(
                  pytorch_attention_keys(bf16, 3, 3, automatic, /*kv_split=*/2), 0, 12),
              ElementsAre(1, 2, 4, 5, 3, 0, 6, 0, 7, 8, 9, 0));
  EXPECT_THAT(packed_counting<std::uint16_t>(pytorch_attention_values(f16, 3, 2), 0, 8),
              ElementsAre(1, 3, 2, 4, 5, 0, 6, 0));
}

TEST_P(Presets, SglangFloatsAreInPairsWithANarrowLastPanel) {
  for (const data_type type : {bf16, f16, f8_e4m3}) {
    for (const extents& shape : {extents{32, 16}, {96, 80}}) {
      const plain_matrix weights(type, n_by_k, shape);
      engine_buffer expected(weights);
      for (dim column = 0; column < weights.n; column += 32)
        expected.add_panel(0, weights.k, column, std::min<dim>(32, weights.n - column), 2);
      expect_packs([&](dim k, dim n) { return sglang_weights(type, k, n); }, weights, expected,
                   weights.n * weights.k * weights.element_bytes);
    }
  }
  // The last panel's first row ends with column 47, and its second begins with column 32.
  EXPECT_THAT(packed_counting<std::uint16_t>(sglang_weights(bf16, 32, 48), 1024 + 30, 4),
              ElementsAre(1505, 1506, 1027, 1028));
}

TEST_P(Presets, SglangInt8PanelsEndWithTheirCompensation) {
  const plain_matrix weights(s8, n_by_k, {96, 64});
  engine_buffer expected(weights);
  for (dim first = 0; first < weights.n; first += 32) {
    expected.add_panel(0, weights.k, first, 32, 4);
    for (dim column = first; column < first + 32; ++column) expected.add_sum(column, 128);
  }
  expect_packs([](dim k, dim n) { return sglang_weights(s8, k, n); }, weights, expected,
               weights.n * (weights.k + 4));
  // 128 * (1 + ... + 32) is 0x10800.
  EXPECT_THAT(packed_counting<std::uint8_t>(sglang_weights(s8, 32, 32), 1024, 4),
              ElementsAre(0x00, 0x08, 0x01, 0x00));
}

TEST_P(Presets, VllmKeysAreStoredAColumnAtATime) {
  for (const data_type type : {bf16, f8_e4m3, f8_e5m2}) {
    const dim block_size = type == bf16 ? 64 : 32;
    const dim head_size = 96;
    // 16 tokens share a stretch of the block, in which a token has every 16th pair.
    const auto place = [&](dim token, dim channel) {
      const dim pair = token / 16 * 16 * (head_size / 2) + channel / 2 * 16 + token % 16;
      return pair * 2 + channel % 2;
    };
    expect_stores_tokens(vllm_amx_keys(type, block_size, head_size), block_size, head_size,
                         &matrix_window::n_begin, &matrix_window::n_end, place);
  }
  EXPECT_THAT(packed_counting<std::uint16_t>(vllm_amx_keys(bf16, 32, 32), 30, 6),
              ElementsAre(481, 482, 3, 4, 35, 36));
}

TEST_P(Presets, VllmValuesAreStoredARowAtATime) {
  for (const data_type type : {bf16, f8_e4m3, f8_e5m2}) {
    const dim block_size = type == bf16 ? 64 : 32;
    const dim head_size = 96;
    // 16 channels share a stretch of the block, in which two tokens alternate for 32 elements.
    const auto place = [&](dim token, dim channel) {
      return channel / 16 * 16 * block_size + token / 2 * 32 + channel % 16 * 2 + token % 2;
    };
    expect_stores_tokens(vllm_amx_values(type, block_size, head_size), block_size, head_size,
                         &matrix_window::k_begin, &matrix_window::k_end, place);
  }
  EXPECT_THAT(packed_counting<std::uint16_t>(vllm_amx_values(bf16, 32, 32), 30, 6),
              ElementsAre(16, 48, 65, 97, 66, 98));
}

// As the manual says to pack u8 weights for the kernel that takes s8 ones.
transform_desc mlas_from(data_type type, dim k, dim n) {
  transform_desc desc = mlas_amx_weights(s8, k, n);
  desc.src.type = type;
  return desc;
}

TEST_P(Presets, MlasHasSumsAndThenBlocksOf2048Rows) {
  for (const data_type type : {s8, u8}) {
    for (const extents& shape : {extents{67, 35}, {2048, 3}, {2048 + 65, 19}}) {
      const plain_matrix weights(type, k_by_n, shape);
      plain_matrix as_signed = weights;
      for (std::uint8_t& byte : as_signed.bytes) byte ^= type == u8 ? 0x80 : 0;
      const dim columns = round_up(weights.n, 16);
      engine_buffer expected(as_signed);
      for (dim column = 0; column < columns; ++column) expected.add_sum(column, 1);
      for (dim row = 0; row < weights.k; row += 2048) {
        const dim rows = round_up(std::min<dim>(2048, weights.k - row), 64);
        for (dim column = 0; column < columns; column += 16)
          expected.add_panel(row, rows, column, 16, 4);
      }
      expect_packs([&](dim k, dim n) { return mlas_from(type, k, n); }, weights, expected,
                   columns * 4 + columns * round_up(weights.k, 64));
    }
  }
}

TEST_P(Presets, MlasFlipsTheDataButNotThePadding) {
  const transform_desc desc = mlas_from(u8, 2, 2);
  // 1 + 3 - 2 * 128 and 2 + 4 - 2 * 128.
  EXPECT_THAT(packed_counting<std::uint8_t>(desc, 0, 9),
              ElementsAre(0x04, 0xff, 0xff, 0xff, 0x06, 0xff, 0xff, 0xff, 0));
  EXPECT_THAT(packed_counting<std::uint8_t>(desc, 64, 9),
              ElementsAre(0x81, 0x83, 0, 0, 0x82, 0x84, 0, 0, 0));
}

// Whole tiles, across and then down. What a tile lacks is left as it was, except to fill a group.
engine_buffer fbgemm_tiles(const plain_matrix& weights, dim tile_rows, dim tile_columns) {
  engine_buffer tiles(weights);
  for (dim top = 0; top < weights.k; top += tile_rows) {
    for (dim left = 0; left < weights.n; left += tile_columns) {
      for (dim row = top; row < top + tile_rows; row += 4) {
        const dim columns = row < weights.k ? std::min(tile_columns, weights.n - left) : 0;
        tiles.add_panel(row, 4, left, columns, 4);
        tiles.skip((tile_columns - columns) * 4);
      }
    }
  }
  return tiles;
}

TEST_P(Presets, FbgemmTilesKeepTheirFullSize) {
  const std::pair<fbgemm_kernel, extents> tiles[] = {{fbgemm_kernel::avx2, {512, 8}},
                                                     {fbgemm_kernel::avx512, {256, 32}},
                                                     {fbgemm_kernel::avx512_vnni, {512, 48}}};
  for (const auto& tile : tiles) {
    const auto [rows, columns] = tile.second;
    for (const source_order order : {k_by_n, n_by_k}) {
      for (const extents& shape : {extents{5, 7}, {rows + 9, columns + 3}}) {
        const plain_matrix weights(s8, order, shape);
        expect_packs([&](dim k, dim n) { return fbgemm_weights(tile.first, k, n, order); }, weights,
                     fbgemm_tiles(weights, rows, columns),
                     round_up(weights.k, rows) * round_up(weights.n, columns));
      }
    }
  }
  const transform_desc desc = fbgemm_weights(fbgemm_kernel::avx2, 5, 2);
  EXPECT_THAT(packed_counting<std::uint8_t>(desc, 0, 9),
              ElementsAre(1, 3, 5, 7, 2, 4, 6, 8, stale));
  EXPECT_THAT(packed_counting<std::uint8_t>(desc, 32, 9),
              ElementsAre(9, 0, 0, 0, 10, 0, 0, 0, stale));
}

TEST_P(Presets, OpenCvPutsTheSameTapOfSeveralFiltersTogether) {
  for (const data_type type : {f32, f16}) {
    for (const dim factor : {8, 16}) {
      const plain_matrix weights(type, n_by_k, {3 * 3 * 5, 21});
      engine_buffer expected(weights);
      for (dim filter = 0; filter < weights.n; filter += factor)
        expected.add_panel(0, weights.k, filter, factor, 1);
      expect_packs([&](dim k, dim n) { return opencv_swizzled_weights(type, n, k, factor); },
                   weights, expected,
                   round_up(weights.n, factor) * weights.k * weights.element_bytes);
    }
  }
  EXPECT_THAT(packed_counting<std::uint32_t>(opencv_swizzled_weights(f32, 3, 2, 8), 0, 12),
              ElementsAre(1, 3, 5, 0, 0, 0, 0, 0, 2, 4, 6, 0));
}

// H0 blocks of K0 x N0, from (`top`, `left`) rightwards. A block is a list of lines: its columns if
// transposed, or else its rows. Interleaved blocks take turns, a line at a time.
void add_acl_blocks(engine_buffer& out, dim top, dim left, const acl_rhs_info& info) {
  const dim lines = info.transpose ? info.n0 : info.k0;
  for (dim turn = 0; turn < lines * info.h0; ++turn) {
    const dim block_left = left + (info.interleave ? turn % info.h0 : turn / lines) * info.n0;
    const dim line = info.interleave ? turn / info.h0 : turn % lines;
    if (info.transpose) {
      out.add_run(top, info.k0, block_left + line);
    } else {
      out.add_panel(top + line, 1, block_left, info.n0, 1);
    }
  }
}

TEST_P(Presets, AclBlocksAreTransposedOrInterleavedOrBoth) {
  const std::pair<data_type, acl_rhs_info> cases[] = {
      {f32, {4, 4, 2, true, false}}, {u8, {3, 16, 3, true, false}}, {f16, {16, 2, 1, true, false}},
      {f32, {2, 8, 5, true, true}},  {s8, {4, 16, 4, true, true}},  {f16, {3, 4, 2, true, true}},
      {f32, {8, 1, 2, false, true}}, {s8, {3, 8, 3, false, true}},  {f16, {4, 2, 4, false, true}}};
  for (const auto& each : cases) {
    const acl_rhs_info& info = each.second;
    const plain_matrix rhs(each.first, k_by_n, {21, 37});
    engine_buffer expected(rhs);
    for (dim left = 0; left < rhs.n; left += info.n0 * info.h0)
      for (dim top = 0; top < rhs.k; top += info.k0) add_acl_blocks(expected, top, left, info);
    const dim blocks_across = round_up(round_up(rhs.n, info.n0) / info.n0, info.h0);
    expect_packs([&](dim k, dim n) { return acl_reshaped_rhs(each.first, k, n, info); }, rhs,
                 expected, blocks_across * info.n0 * round_up(rhs.k, info.k0) * rhs.element_bytes);
  }
}

TEST_P(Presets, AclFlagsReorderTwoSmallBlocks) {
  const auto packed = [](bool transpose, bool interleave) {
    return packed_counting<std::uint32_t>(
        acl_reshaped_rhs(f32, 2, 4, {2, 2, 2, transpose, interleave}), 0, 8);
  };
  EXPECT_THAT(packed(true, false), ElementsAre(1, 5, 2, 6, 3, 7, 4, 8));
  EXPECT_THAT(packed(true, true), ElementsAre(1, 5, 3, 7, 2, 6, 4, 8));
  EXPECT_THAT(packed(false, true), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

}  // namespace
}  // namespace tilepack::test
