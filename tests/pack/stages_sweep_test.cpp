// Every stage, alone and with others, against the reference and the footprint.
#include <cstdint>
#include <functional>

#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

constexpr dim small_extent = 90;

class stages_sweep : public each_isa {
 protected:
  static void sweep(int cases_in_full, const std::function<pack_case(case_source&)>& draw) {
    for (int seed = 0; seed < cases_in_full; seed += sampling_interval()) {
      case_source random(static_cast<std::uint64_t>(seed));
      ASSERT_EQ(first_fault(draw(random), GetParam()), "") << "seed " << seed;
    }
  }

  // Half of the cases have any group as well.
  static void sweep_feature(unsigned features) {
    sweep(1800, [&](case_source& random) {
      return random.any_case(small_extent, features | (random.one_in(2) ? with_any_group : 0U));
    });
  }

  static transform_desc any_shape(case_source& random, data_type from, data_type to) {
    return {random.between(1, small_extent),
            random.between(1, small_extent),
            {from, random.one_of({source_order::k_by_n, source_order::n_by_k})},
            {to}};
  }

  static void sweep_appends(source_order order) {
    sweep(600, [&](case_source& random) {
      const data_type type = random.one_of({data_type::bf16, data_type::f8_e4m3});
      transform_desc plain = any_shape(random, type, type);
      plain.src.order = order;
      pack_case call = random.case_of(plain, with_append);
      const bool token_is_row = order == source_order::k_by_n;
      call.window = token_is_row ? matrix_window{.k_begin = plain.k - 1}
                                 : matrix_window{.n_begin = plain.n - 1};
      call.deferred |= token_is_row ? defer_k : defer_n;
      if (!call.is_accepted()) call.plain_is_window = false;
      return call;
    });
  }
};

TILEPACK_SUITE_OVER(Stages, stages_sweep, packing_isas());

TEST_P(Stages, EveryGroup) { sweep_feature(with_any_group); }
TEST_P(Stages, FourBitTypes) { sweep_feature(with_nibbles); }
TEST_P(Stages, Conversions) { sweep_feature(with_conversion); }
TEST_P(Stages, ScalesAndZeroPoints) { sweep_feature(with_scaling); }
TEST_P(Stages, SumsInEveryPlace) { sweep_feature(with_sums); }
TEST_P(Stages, Gather) { sweep_feature(with_gather); }
TEST_P(Stages, WindowsInsideGroups) { sweep_feature(with_append); }
TEST_P(Stages, BlocksOfK) { sweep_feature(with_k_blocks); }
TEST_P(Stages, InterleavedColumns) { sweep_feature(with_interleave); }
TEST_P(Stages, Unpack) { sweep_feature(with_unpack); }
TEST_P(Stages, UnpackUndoingAConversion) { sweep_feature(with_unpack | with_conversion); }
TEST_P(Stages, Scatter) { sweep_feature(with_unpack | with_gather); }
TEST_P(Stages, PackedSource) { sweep_feature(with_packed_source | with_conversion); }

TEST_P(Stages, PackedNibblesThatAreAnOddNumberApart) {
  const transform_desc desc = parse_transform_desc(
      "k=64 n=384 src.type=u4 dst.type=f32 dst.panel_width=192 dst.column_interleave=3 "
      "kind=convert_packed");
  EXPECT_NO_THROW(transform(desc, {.max_isa = GetParam(), .verify = true}));
}

TEST_P(Stages, TheSelfCheckPassesInterleavedPanelsWithBlocksOfScales) {
  const transform_desc desc = parse_transform_desc(
      "k=16 n=16 src.type=f16 dst.type=s4 dst.panel_width=8 dst.column_interleave=4 "
      "scales.k=14 scales.n=128");
  EXPECT_NO_THROW(transform(desc, {.max_isa = GetParam(), .verify = true}));
}

TEST_P(Stages, AnyMixture) {
  sweep(9000, [](case_source& random) { return random.any_staged_case(small_extent); });
}

TEST_P(Stages, AnyMixtureOnLargeMatrices) {
  sweep(300, [](case_source& random) { return random.any_staged_case(400); });
}

TEST_P(Stages, AnyMixtureInWholeCacheLines) {
  sweep(600, [](case_source& random) {
    return random.any_case(190, random.any_features() | with_whole_lines);
  });
}

TEST_P(Stages, AnyMixturePassesTheVerifyOption) {
  // Verifying runs every route of a kernel, which takes the simulator long.
  const int cases_in_full = is_simulated() ? 36 : 360;
  for (int seed = 0; seed < cases_in_full; seed += sampling_interval()) {
    const pack_case call = case_source(static_cast<std::uint64_t>(seed)).any_staged_case(60);
    SCOPED_TRACE(testing::Message() << call << ", seed " << seed);
    run([&] { EXPECT_NO_THROW(transform(call.desc_to_create(), {GetParam(), true})); });
  }
}

TEST_P(Stages, RunTimeShapeWithGatherAndScaledFp8ToBf16) {
  sweep(600, [](case_source& random) {
    const data_type fp8 = random.one_of({data_type::f8_e4m3, data_type::f8_e5m2});
    pack_case call =
        random.case_of(any_shape(random, fp8, data_type::bf16), with_gather | with_scaling);
    call.deferred |= defer_k | defer_n;
    return call;
  });
}

TEST_P(Stages, RunTimeShapeAppendingARow) { sweep_appends(source_order::k_by_n); }
TEST_P(Stages, RunTimeShapeAppendingAColumn) { sweep_appends(source_order::n_by_k); }

TEST_P(Stages, SumsWithBlocksOfKAndASignFlip) {
  sweep(600, [](case_source& random) {
    const transform_desc plain = random.one_in(2) ? any_shape(random, data_type::u8, data_type::s8)
                                                  : any_shape(random, data_type::s8, data_type::u8);
    return random.case_of(plain, with_sums | with_k_blocks);
  });
}

TEST_P(Stages, S4WithBlockScalesToBf16) {
  sweep(600, [](case_source& random) {
    pack_case call =
        random.case_of(any_shape(random, data_type::s4, data_type::bf16), with_scaling);
    if (!call.desc.scales || random.one_in(2))
      call.desc.scales = block_values{data_type::bf16, 32, 1};
    return call;
  });
}

}  // namespace
}  // namespace tilepack::test
