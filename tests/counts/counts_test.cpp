// The counts are the same on every run, so they can hold kernels that the host cannot time.
#include <gtest/gtest.h>

#include "tests/counts/peer_counts.hpp"

namespace tilepack::test {
namespace {

TEST(Counts, Avx512PackingTakesNoMoreInstructionsOrShufflesThanEitherPeer) {
  for (const peer_packing& peer : peers_packing()) {
    if (peer.level < isa::avx512) continue;
    const counted_block& block = peer.block;
    SCOPED_TRACE(testing::Message()
                 << peer.level << ' ' << block.type << ' ' << block.order << ' ' << block.k << 'x'
                 << block.n << ", panel " << block.panel_width);
    const simulator::observation ours = work_of_packing(block, peer.level);
    EXPECT_GE(ours.mix.stores, block.lines());
    // A column that ends in three words is loaded under a mask, and then takes a shuffle to insert.
    const bool ends_in_three_words =
        block.order == source_order::n_by_k && block.k * element_bits(block.type) % 128 == 96;
    const std::int64_t percent = ends_in_three_words ? 135 : 100;
    EXPECT_LE(100 * ours.instructions, percent * peer.instructions);
    EXPECT_LE(100 * ours.mix.shuffles, percent * peer.shuffles);
  }
}

TEST(Counts, OnlyBlocksOfMoreThanEightColumnsUse512Bits) {
  for (const isa level : {isa::avx512, isa::avx512_bf16}) {
    for (const data_type type : {data_type::f32, data_type::bf16, data_type::s8}) {
      for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
        for (dim n = 1; n <= 9; ++n) {
          EXPECT_EQ(work_of_packing({type, order, 28, n, 16}, level).mix.of_512_bits > 0, n > 8)
              << level << ' ' << type << ' ' << order << ", " << n << " columns";
        }
      }
    }
  }
}

TEST(Counts, MultiplyingTakesNoMoreInstructionsThanOneDnn) {
  for (const peer_multiplying& peer : peers_multiplying()) {
    const simulator::observation ours = work_of_multiplying(peer.b_type, peer.level);
    EXPECT_EQ(ours.mix.multiplies, peer.multiplies) << peer.level << ' ' << peer.b_type;
    EXPECT_LE(ours.instructions, peer.instructions) << peer.level << ' ' << peer.b_type;
  }
}

TEST(Counts, AmxLoadsOneTileForEachDotProduct) {
  for (const data_type type : {data_type::bf16, data_type::s8}) {
    const simulator::observation ours = work_of_multiplying(type, isa::amx);
    const dim step_k = 8 * 64 / element_bits(type);
    EXPECT_EQ(ours.tile_dot_products, counted_m / 16 * (counted_n / 16) * (counted_k / step_k));
    EXPECT_LE(ours.tile_loads, ours.tile_dot_products);
  }
}

}  // namespace
}  // namespace tilepack::test
