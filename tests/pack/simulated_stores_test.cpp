// Which stores a kernel uses, as only the simulator can see.
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>

#include "tests/simulator/observe.hpp"
#include "tests/support/case_data.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

simulator::observation observe_packing(const transform_desc& desc, isa level,
                                       std::size_t dst_offset_bytes = 0,
                                       store_hint stores = store_hint::by_size) {
  const transform packer(desc, {level});
  const guarded_arena src(packer.source_bytes());
  const guarded_arena dst(packer.required_bytes() + dst_offset_bytes);
  simulator::observation seen = simulator::observe(level, [&] {
    packer.execute(
        {.src = src.all().data(), .dst = dst.all().data() + dst_offset_bytes, .stores = stores});
  });
  EXPECT_EQ(seen.fault, "");
  return seen;
}

TILEPACK_EACH_ISA(Stores);

TEST_P(Stores, StreamOnlyWholeLinesOfAMatrixBeyondTheCaches) {
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k}) {
    const transform_desc large = plain_desc(128, 64, data_type::bf16, order);
    const int vector_bytes = GetParam() == isa::avx2 ? 32 : 64;
    EXPECT_EQ(observe_packing(large, GetParam()).streaming_stores, 128 * 64 * 2 / vector_bytes);
    EXPECT_EQ(observe_packing(large, GetParam(), 2).streaming_stores, 0);
    EXPECT_EQ(
        observe_packing(plain_desc(32, 32, data_type::bf16, order), GetParam()).streaming_stores,
        0);
  }
}

TEST_P(Stores, StreamByLanesIntoWhatMallocAligns) {
  transform_desc large = plain_desc(128, 64);
  large.dst.panel_width = 32;
  EXPECT_EQ(observe_packing(large, GetParam(), 16).streaming_stores, 128 * 64 * 2 / 16);
  EXPECT_EQ(observe_packing(large, GetParam(), 4).streaming_stores, 0);
  // Rows with gaps between them would leave lines half written.
  large.dst.ld = 36;
  EXPECT_EQ(observe_packing(large, GetParam(), 16).streaming_stores, 0);
}

TEST_P(Stores, StreamAllButTheEdgeColumnsOfOneWidePanel) {
  const int vector_bytes = GetParam() == isa::avx2 ? 32 : 64;
  for (const source_order order : both_orders) {
    transform_desc large = plain_desc(128, 176, data_type::bf16, order);
    large.dst.ld = 192;
    EXPECT_EQ(observe_packing(large, GetParam(), 16).streaming_stores,
              128 * (176 - 16) * 2 / vector_bytes);
  }
}

TEST_P(Stores, StreamAllButTheLastRowsOfColumnsIntoAnyAlignedGroups) {
  const int vector_bytes = GetParam() == isa::avx2 ? 32 : 64;
  for (const auto& [type, last_rows] : {std::pair{data_type::bf16, 32}, {data_type::f32, 16}}) {
    for (const dim panel_width : {16, 32, 80}) {
      transform_desc large = plain_desc(256, 160, type, source_order::n_by_k);
      large.dst.type = data_type::bf16;
      large.dst.panel_width = panel_width;
      for (const std::size_t offset_bytes : {4U, 16U, 60U}) {
        EXPECT_EQ(observe_packing(large, GetParam(), offset_bytes).streaming_stores,
                  (256 - last_rows) * 160 * 2 / vector_bytes)
            << large;
      }
      large.dst.ld = 176;
      EXPECT_EQ(observe_packing(large, GetParam(), 16).streaming_stores, 0) << large;
    }
  }
}

TEST_P(Stores, StreamColumnsIntoAWidePanelOfAnyWholeLines) {
  for (const dim n : {96, 128, 160}) {
    transform_desc large = plain_desc(512, n, data_type::bf16, source_order::n_by_k);
    large.dst.panel_width = 80;
    EXPECT_EQ(observe_packing(large, GetParam()).streaming_stores,
              512 * n * 2 / (GetParam() == isa::avx2 ? 32 : 64))
        << large;
  }
}

TEST_P(Stores, StreamShortColumnsAndNarrowWindowsAtWhatMallocAligns) {
  const auto streamed = [&](const transform_desc& desc, const matrix_window& window) {
    const transform packer = make(desc);
    const guarded_arena src(packer.source_bytes() + 16);
    const guarded_arena dst(packer.required_bytes() + 16);
    const transform_args args{
        .src = src.all().data() + 16, .dst = dst.all().data() + 16, .window = window};
    return simulator::observe(GetParam(), [&] { packer.execute(args); }).streaming_stores;
  };
  transform_desc short_columns = plain_desc(256, 64, data_type::bf16, source_order::n_by_k);
  short_columns.dst.panel_width = 32;
  EXPECT_GT(streamed(short_columns, {}), 0);
  // By itself this window would be too small to stream.
  EXPECT_GT(streamed(plain_desc(16, 1024, data_type::s8), {.n_end = 144}), 0);
}

TEST_P(Stores, FollowTheHintAtAnySize) {
  const auto streamed = [&](dim k, dim n, store_hint stores) {
    return observe_packing(plain_desc(k, n), GetParam(), 0, stores).streaming_stores;
  };
  EXPECT_EQ(streamed(128, 64, store_hint::cached), 0);
  EXPECT_EQ(streamed(16, 16, store_hint::by_size), 0);
  EXPECT_EQ(streamed(16, 16, store_hint::streaming), GetParam() == isa::avx2 ? 16 : 8);
}

// Otherwise the sweep of such cases would miss the routes that it is there for.
TEST_P(Stores, StreamInManyRandomCasesOfWholeLines) {
  constexpr int cases = 40;
  int streaming = 0;
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    case_source random(seed);
    const pack_case call = random.any_case(190, random.any_features() | with_whole_lines);
    buffer_contents data = data_for(call, footprints_of(call));
    const guarded_arena aligned(data[dst_buffer].size());
    transform_args args = args_on(call, data);
    args.dst = aligned.all().data();
    const transform packer = make(call.desc_to_create());
    const auto seen = simulator::observe(GetParam(), [&] { packer.execute(args); });
    if (seen.streaming_stores > 0) ++streaming;
  }
  EXPECT_GE(streaming, cases / 8);
}

TEST_P(Stores, OfEveryTailAndPanelComeFromOneKernelCall) {
  for (const dim k : {5, 333}) {
    transform_desc desc = plain_desc(k, 70);
    desc.dst = {data_type::bf16, 2, 32, automatic, automatic, 32, column_tail::zero_filled};
    const simulator::observation seen = observe_packing(desc, GetParam());
    EXPECT_EQ(seen.kernel_calls, 1);
    EXPECT_EQ(seen.masked_accesses > 0, GetParam() != isa::avx2);
  }
}

}  // namespace
}  // namespace tilepack::test
