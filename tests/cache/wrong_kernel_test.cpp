// A program of its own, on a host whose every kernel is wrong, to show that verifying can fail.
#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <stdexcept>
#include <string>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/cli/verify_command.hpp"
#include "src/cpu/amx.hpp"
#include "src/cpu/host.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack {
namespace {

void (*misbehave)(const void* src, void* dst) = nullptr;

void wrong_kernel(const void* src, void* dst, const void* /*blocks*/) noexcept {
  misbehave(src, dst);
}

void write_nothing(const void* /*src*/, void* /*dst*/) {}

}  // namespace

const cpu::description& cpu::host() noexcept {
  static const description avx2{allowed_by(isa::avx2), 32 << 10, 1 << 20, 32 << 20};
  return avx2;
}

const char* cpu::amx_obstacle() noexcept { return "this host has none"; }
cpu::tile_config cpu::read_tile_config() noexcept { std::abort(); }
void cpu::load_tile_config(const tile_config& /*config*/) noexcept { std::abort(); }

jit::executable_code jit::make_executable(std::span<const std::uint8_t> /*code*/,
                                          code_pages /*pages*/) {
  return {reinterpret_cast<const void*>(pack_kernel{wrong_kernel}), [](const void*) {}};
}

namespace test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// What a failing run prints.
std::string failing_verify(const cli::verify_arguments& arguments) {
  std::ostringstream out;
  EXPECT_THROW(cli::run_verify(arguments, out), std::runtime_error);
  return out.str();
}

cli::verify_arguments only(const transform_desc& desc) {
  cli::verify_arguments arguments;
  arguments.only = desc;
  return arguments;
}

TEST(WrongKernel, IsNeverHandedOutUnderVerifyEvenIfItIsCached) {
  misbehave = write_nothing;
  for (const dim k : {dim{4}, at_run_time}) {
    const transform unverified(plain_desc(k, 4));
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_THAT(
          refusal([&] { transform(plain_desc(k, 4), {.verify = true}); }, status::wrong_kernel),
          StartsWith("the avx2 kernel differs from the reference at byte 0 for 'k="));
    }
  }
}

TEST(WrongKernel, OfAnyStageIsRefusedUnderVerify) {
  misbehave = write_nothing;
  for (const char* stage :
       {"src.type=s4", "src.type=f32 dst.type=bf16", "src.type=s8 dst.type=f32 scales.k=2",
        "src.type=s8 column_sums=true sums_at=before_data", "src.type=f16 gather=s64",
        "src.type=u8 dst.k_block=4", "src.type=u8 dst.panel_width=4 dst.column_interleave=2",
        "src.type=bf16 kind=unpack", "src.type=f8_e4m3 dst.type=bf16 kind=convert_packed"}) {
    for (const std::string shape : {"k=8 n=4 ", "k=at_run_time n=4 "}) {
      const transform_desc desc = parse_transform_desc(shape + stage);
      EXPECT_THAT(refusal([&] { transform(desc, {.verify = true}); }, status::wrong_kernel),
                  StartsWith("the avx2 kernel differs from the reference"))
          << desc;
    }
  }
}

TEST(WrongKernel, OfAMultiplicationIsRefusedUnderVerify) {
  misbehave = write_nothing;
  const gemm_desc desc{4, 4, 4, data_type::f32, {data_type::f32}, data_type::f32};
  EXPECT_THAT(refusal([&] { gemm(desc, {.verify = true}); }, status::wrong_kernel),
              StartsWith("the avx2 kernels for f32 times f32 differ from the reference at m=1"));
}

TEST(WrongKernel, MakesTheSweepPrintACommandThatRepeatsIt) {
  misbehave = write_nothing;
  cli::verify_arguments sweep;
  sweep.cases = 1;
  const std::string printed = failing_verify(sweep);
  ASSERT_THAT(printed, HasSubstr("\n  tilepack verify --max-isa avx2 --desc 'k="));
  const std::size_t start = printed.find('\'') + 1;
  const std::string desc = printed.substr(start, printed.rfind('\'') - start);
  EXPECT_EQ(failing_verify(only(parse_transform_desc(desc))), printed);
}

TEST(WrongKernel, IsCaughtWritingPastItsEnd) {
  misbehave = [](const void* src, void* dst) {
    std::memset(dst, 0, 5);
    std::memcpy(dst, src, 4);
  };
  EXPECT_THAT(failing_verify(only(plain_desc(1, 1, data_type::f32))),
              StartsWith("avx2: byte 4 differs from the reference"));
}

TEST(WrongKernelDeathTest, IsNamedWhenItReadsPastTheSource) {
  misbehave = [](const void* src, void* dst) { std::memcpy(dst, src, 5); };
  EXPECT_EXIT(failing_verify(only(plain_desc(1, 1, data_type::f32))), testing::ExitedWithCode(1),
              "a kernel crashed; to repeat it: tilepack verify --max-isa avx2 --desc 'k=1 n=1 ");
}

}  // namespace
}  // namespace test
}  // namespace tilepack
