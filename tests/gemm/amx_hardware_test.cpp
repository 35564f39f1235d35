// What only a real AMX CPU and its kernel can show.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "src/cpu/amx.hpp"
#include "src/cpu/host.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {
namespace {

gemm small_product() { return gemm(plain_product(20, 20, 70, data_type::u8, data_type::s8)); }

// Some kernels refuse a stack that is too small for AMX outright.
constexpr int no_such_stack = 77;

[[noreturn]] void report_under_small_signal_stack() {
  static std::vector<char> memory(8 << 10);
  const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  if (sigaltstack(&stack, nullptr) != 0) {
    std::cerr << "no such stack";
    std::_Exit(no_such_stack);
  }
  const isa selected = small_product().selected_isa();
  std::cerr << selected << ": " << (why_no_amx() != nullptr ? why_no_amx() : "AMX is on");
  std::_Exit(0);
}

TEST(AmxHardwareDeathTest, ASmallSignalStackTurnsAmxOffWithAReason) {
  if (cpu::host().best() < isa::amx) GTEST_SKIP() << "this CPU lacks amx";
  // Permission is asked once, so this needs a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  bool has_no_such_stack = false;
  const auto ends_well = [&](int status) {
    has_no_such_stack = testing::ExitedWithCode(no_such_stack)(status);
    return has_no_such_stack || testing::ExitedWithCode(0)(status);
  };
  EXPECT_EXIT(report_under_small_signal_stack(), ends_well,
              "no such stack|avx512_vnni: .*(sigaltstack|palette|refused)");
  if (has_no_such_stack) GTEST_SKIP() << "this system refuses a signal stack of 8 KiB";
}

TEST(AmxHardware, SurvivesAnotherConfigurationOrAReleaseBetweenCalls) {
  if (why_no_amx() != nullptr) GTEST_SKIP() << "this CPU lacks amx";
  const gemm product = small_product();
  ASSERT_EQ(product.selected_isa(), isa::amx);
  const std::vector<char> ones(2000, 1);
  std::vector<char> scratch(product.scratch_bytes());
  const auto multiplies = [&] {
    std::vector<std::int32_t> c(400);
    gemm_args args{ones.data(), ones.data(), c.data(), scratch.data()};
    args.keep_tiles = true;
    product.execute(args);
    return c == std::vector<std::int32_t>(400, 70);
  };
  cpu::tile_config other{.palette = 1};
  other.rows[0] = 3;
  other.row_bytes[0] = 8;

  EXPECT_TRUE(multiplies());
  cpu::load_tile_config(other);
  EXPECT_TRUE(multiplies());
  release_tiles();
  EXPECT_EQ(cpu::read_tile_config(), other);
  cpu::load_tile_config({});
  EXPECT_TRUE(multiplies());
  release_tiles();
  EXPECT_EQ(cpu::read_tile_config().palette, 0);
}

}  // namespace
}  // namespace tilepack::test
