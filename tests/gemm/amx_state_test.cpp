// The thread's tiles, as the simulator sees them.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "src/cpu/amx.hpp"
#include "tests/simulator/observe.hpp"
#include "tests/support/guarded_arena.hpp"
#include "tests/support/other_caches.hpp"
#include "tests/support/product_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

// A real one never changes, so a cached product would keep the old answer.
void set_obstacle(const char* reason) {
  simulator::set_amx_obstacle(reason);
  cache::clear();
}

// Every element of A and B is 1, so every one of C is K.
class AmxState : public testing::Test {
 protected:
  void TearDown() override {
    set_obstacle(nullptr);
    release_tiles();
    if (simulator::tiles_configured()) cpu::load_tile_config({});
  }

  static simulator::observation multiply(dim m, dim n, dim k, bool keep_tiles = false) {
    const gemm product(plain_product(m, n, k, data_type::u8, data_type::s8));
    EXPECT_EQ(product.selected_isa(), isa::amx);
    const gemm_sizes sizes = product.sizes();
    const std::vector<char> ones(sizes.a_bytes + sizes.b_bytes, 1);
    std::vector<char> scratch(sizes.scratch_bytes);
    std::vector<std::int32_t> c(sizes.c_bytes / 4);
    gemm_args args{ones.data(), ones.data(), c.data(), scratch.data()};
    args.keep_tiles = keep_tiles;
    simulator::observation seen = simulator::observe(isa::amx, [&] { product.execute(args); });
    EXPECT_EQ(seen.fault, "");
    EXPECT_THAT(c, testing::Each(k));
    return seen;
  }

 private:
  other_caches real_caches_{48 << 10, 2 << 20};
};

TEST_F(AmxState, TheMainLoopLoadsOneTileForEachDotProduct) {
  const simulator::observation seen = multiply(64, 64, 512);
  EXPECT_EQ(seen.tile_dot_products, 128);
  EXPECT_EQ(seen.tile_loads, 128);
  EXPECT_EQ(seen.tile_configurations, 1);
}

TEST_F(AmxState, AnOddKCostsNoMoreTileWorkThanTheNextWholeOne) {
  const simulator::observation whole = multiply(32, 32, 256);
  const simulator::observation odd = multiply(32, 32, 201);
  EXPECT_EQ(odd.tile_dot_products, whole.tile_dot_products);
  EXPECT_EQ(odd.tile_loads, whole.tile_loads);
  EXPECT_EQ(odd.tile_configurations, 1);
}

TEST_F(AmxState, EveryShapeTakesOneConfiguration) {
  EXPECT_EQ(multiply(33, 1000, 130).tile_configurations, 1);
}

TEST_F(AmxState, FewRowsAndTinyProductsTakeNoTiles) {
  EXPECT_EQ(multiply(4, 256, 256).tile_configurations, 0);
  EXPECT_EQ(multiply(16, 16, 16).tile_configurations, 0);
}

TEST_F(AmxState, TilesLoadWholeCacheLinesOfAMisalignedA) {
  const gemm product(
      {32, 32, 128, data_type::u8, {.type = data_type::s8, .panel_width = 32}, data_type::s32});
  const guarded_arena a(8192);
  const guarded_arena b(8192);
  const guarded_arena c(8192);
  std::vector<char> scratch(product.scratch_bytes());
  const simulator::observation seen = simulator::observe(isa::amx, [&] {
    product.execute(a.all().data() + 16, b.all().data(), c.all().data(), scratch.data());
  });
  EXPECT_EQ(seen.tile_loads, 8);
  for (const simulator::access& read : seen.reads)
    EXPECT_TRUE(read.bytes < 64 || read.address % 64 == 0);
}

TEST_F(AmxState, TilesAreReleasedUnlessTheCallKeepsThem) {
  multiply(16, 16, 64);
  EXPECT_FALSE(simulator::tiles_configured());
  EXPECT_EQ(multiply(16, 16, 64, true).tile_configurations, 1);
  EXPECT_EQ(multiply(16, 16, 64, true).tile_configurations, 0);
  EXPECT_TRUE(simulator::tiles_configured());
  release_tiles();
  EXPECT_FALSE(simulator::tiles_configured());
}

TEST_F(AmxState, SurvivesAnotherLibraryBetweenCalls) {
  multiply(20, 20, 40, true);
  simulator::clobber_tiles();
  EXPECT_EQ(multiply(20, 20, 40, true).tile_configurations, 1);
  release_tiles();
  EXPECT_EQ(multiply(20, 20, 40, true).tile_configurations, 1);
}

// A pool that steals work may run it on the thread that waits.
TEST_F(AmxState, SurvivesAnotherLibraryWithinThePool) {
  constexpr dim m = 63;
  constexpr dim k = 4096;
  const gemm product(
      {m, 8, k, data_type::u8, {.type = data_type::s8, .panel_width = 32}, data_type::s32});
  const std::vector<char> ones(m * k, 1);
  std::vector<char> scratch(product.scratch_bytes());
  std::vector<std::int32_t> c(m * 8);
  gemm_args args{ones.data(), ones.data(), c.data(), scratch.data()};
  int visits = 0;
  args.threads = {[](void* pool, dim tasks, thread_pool::task_function task, void* context) {
                    for (dim i = 0; i < tasks; ++i) task(context, i);
                    simulator::clobber_tiles();
                    ++*static_cast<int*>(pool);
                  },
                  &visits, 4};
  EXPECT_EQ(simulator::observe(isa::amx, [&] { product.execute(args); }).fault, "");
  EXPECT_GT(visits, 1);
  EXPECT_THAT(c, testing::Each(k));
}

TEST_F(AmxState, ALayoutQueryAsksForNoPermission) {
  const int before = simulator::amx_requests();
  EXPECT_EQ(gemm::preferred_layout(data_type::bf16, data_type::bf16).panel_width, 32);
  EXPECT_EQ(gemm::preferred_layout(data_type::u8, data_type::s8).panel_width, 32);
  EXPECT_EQ(simulator::amx_requests(), before);
}

// When another library on the thread loads its configuration. Otherwise it trusts the last load.
enum class habit {
  once_for_each_thread,      // ggml
  when_its_kernel_changes,   // PyTorch
  if_rows_and_bytes_differ,  // ONNX Runtime's MLAS
};

class other_library {
 public:
  explicit other_library(habit reloads) : reloads_(reloads) {}

  // Whether its kernel finds the tiles that it was written for.
  bool runs(std::uint8_t kernel) {
    cpu::tile_config wanted{.palette = 1};
    const bool has_kernels = reloads_ == habit::when_its_kernel_changes;
    std::fill_n(wanted.rows.begin(), 8, has_kernels ? 16 - kernel : 16);
    std::fill_n(wanted.row_bytes.begin(), 8, 64);
    const cpu::tile_config found = cpu::read_tile_config();
    const bool loads = reloads_ == habit::if_rows_and_bytes_differ
                           ? found.rows != wanted.rows && found.row_bytes != wanted.row_bytes
                           : last_loaded_ != wanted;
    if (loads) cpu::load_tile_config(last_loaded_ = wanted);
    return cpu::read_tile_config() == wanted;
  }

 private:
  habit reloads_;
  cpu::tile_config last_loaded_;
};

TEST_F(AmxState, AnotherLibraryFindsItsConfigurationAsItLeftIt) {
  ASSERT_EQ(why_no_amx(), nullptr);
  const std::vector<std::function<void()>> visits{
      [] { multiply(20, 32, 64); },
      [] { multiply(32, 32, 64); },
      [] { multiply(70, 50, 201); },
      [] { multiply(20, 32, 0); },
      [] { release_tiles(); },
      [] {
        multiply(20, 32, 64, true);
        multiply(16, 16, 64, true);
        release_tiles();
        release_tiles();
      },
      [] {
        multiply(20, 32, 64, true);
        multiply(20, 32, 64);
      },
      [] { gemm(plain_product(20, 20, 20, data_type::s8, data_type::s8), {.verify = true}); }};
  for (const habit reloads : {habit::once_for_each_thread, habit::when_its_kernel_changes,
                              habit::if_rows_and_bytes_differ}) {
    cpu::load_tile_config({});
    cache::clear();
    other_library host(reloads);
    for (std::size_t i = 0; i < visits.size(); ++i) {
      const auto kernel = static_cast<std::uint8_t>(i / 3);
      ASSERT_TRUE(host.runs(kernel));
      visits[i]();
      ASSERT_TRUE(host.runs(kernel)) << "habit " << static_cast<int>(reloads) << ", visit " << i;
    }
  }
}

TEST_F(AmxState, AConfigurationLoadedWhileTilesAreKeptIsTheOneToRestore) {
  for (const bool multiplies_again : {false, true}) {
    multiply(20, 20, 40, true);
    simulator::clobber_tiles();
    const cpu::tile_config theirs = cpu::read_tile_config();
    if (multiplies_again) multiply(20, 20, 40, true);
    release_tiles();
    EXPECT_EQ(cpu::read_tile_config(), theirs);
  }
}

TEST_F(AmxState, FallsBackToTheNextLevelAndSaysWhy) {
  EXPECT_EQ(why_no_amx(), nullptr);
  set_obstacle("no room on the signal stack");
  EXPECT_STREQ(why_no_amx(), "no room on the signal stack");
  EXPECT_EQ(gemm(plain_product(4, 4, 4, data_type::bf16, data_type::bf16)).selected_isa(),
            isa::avx512_bf16);
  EXPECT_EQ(gemm(plain_product(4, 4, 4, data_type::u8, data_type::s8)).selected_isa(),
            isa::avx512_vnni);
}

// A `gemm` and a `matmul` of the same shape.
multiplication small_product(bool plain_b, data_type type, const options& opts) {
  const gemm_desc desc = plain_product(5, 20, 90, type, type);
  if (plain_b) return matmul(as_matmul(desc, {type}), opts);
  return gemm(desc, opts);
}

const std::vector<const char*> obstacles{
    "a thread's sigaltstack is too small for a signal frame with AMX tiles",
    cpu::palette_obstacle({})};

TEST_F(AmxState, AfterAnObstacleTheObjectNamesItAndMultipliesWithoutTiles) {
  for (const char* obstacle : obstacles) {
    for (const bool plain_b : {false, true}) {
      set_obstacle(nullptr);
      EXPECT_EQ(small_product(plain_b, data_type::u8, {}).why_no_better_isa(), "");

      set_obstacle(obstacle);
      const multiplication product = small_product(plain_b, data_type::u8, {});
      EXPECT_EQ(product.selected_isa(), isa::avx512_vnni);
      EXPECT_EQ(product.why_no_better_isa(), obstacle);
      const std::vector<char> ones(2000, 1);
      std::vector<char> scratch(product.scratch_bytes());
      std::vector<std::int32_t> c(100);
      const auto call = [&] {
        product.execute(ones.data(), ones.data(), c.data(), scratch.data());
      };
      EXPECT_EQ(simulator::observe(isa::avx512_bf16, call).fault, "");
      EXPECT_THAT(c, testing::Each(90));
    }
  }
}

TEST_F(AmxState, AnObstacleIsAnErrorIfFallingBackIsForbidden) {
  for (const char* obstacle : obstacles) {
    set_obstacle(obstacle);
    for (const bool plain_b : {false, true}) {
      for (const data_type type : {data_type::bf16, data_type::s8}) {
        EXPECT_EQ(refusal([&] { small_product(plain_b, type, {.allow_fallback = false}); },
                          status::system_failure),
                  std::string(obstacle) + ", and options.allow_fallback is false");
      }
    }
  }
}

TEST_F(AmxState, AnObstacleIsNothingToAJobThatWouldNotUseTiles) {
  set_obstacle(obstacles[0]);
  const options strict{.allow_fallback = false};
  const options capped{.max_isa = isa::avx512_bf16, .allow_fallback = false};
  EXPECT_EQ(transform({4, 4, {data_type::bf16}, {data_type::bf16}}, strict).why_no_better_isa(),
            "");
  for (const bool plain_b : {false, true}) {
    EXPECT_EQ(small_product(plain_b, data_type::f32, strict).why_no_better_isa(), "");
    EXPECT_EQ(small_product(plain_b, data_type::bf16, capped).why_no_better_isa(),
              "options.max_isa is avx512_bf16");
  }
}

TEST(WhyNoBetterIsa, NamesACeilingOnlyIfItHoldsTheJobBack) {
  for (const isa ceiling : {isa::reference, isa::avx2, isa::avx2_vnni, isa::avx512,
                            isa::avx512_vnni, isa::avx512_bf16, isa::amx}) {
    const options strict{.max_isa = ceiling, .allow_fallback = false};
    const auto reason_below = [&](isa wanted) {
      return ceiling < wanted ? "options.max_isa is " + to_string(ceiling) : "";
    };
    EXPECT_EQ(transform({4, 4, {data_type::bf16}, {data_type::bf16}}, strict).why_no_better_isa(),
              reason_below(isa::avx512_bf16));
    for (const bool plain_b : {false, true}) {
      EXPECT_EQ(small_product(plain_b, data_type::f32, strict).why_no_better_isa(),
                reason_below(isa::avx512));
      EXPECT_EQ(small_product(plain_b, data_type::s8, strict).why_no_better_isa(),
                reason_below(isa::amx));
    }
  }
}

TEST(AmxPalette, MustHoldTheKernelsTiles) {
  EXPECT_EQ(cpu::palette_obstacle({8, 16, 64}), nullptr);
  EXPECT_THAT(cpu::palette_obstacle({}), testing::HasSubstr("no palette"));
}

}  // namespace
}  // namespace tilepack::test
