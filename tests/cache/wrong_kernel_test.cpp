// A program of its own, on a host whose kernels are wrong, to show that verifying can fail.
#include <gmock/gmock.h>
#include <sys/mman.h>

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

int right_kernels = 0;  // this many of the next ones are spared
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

jit::executable_code jit::make_executable(std::span<const std::uint8_t> code,
                                          code_pages /*pages*/) {
  if (right_kernels == 0) {
    return {reinterpret_cast<const void*>(pack_kernel{wrong_kernel}), [](const void*) {}};
  }
  --right_kernels;
  const std::size_t bytes = code.size();
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(pages, code.data(), bytes);
  EXPECT_EQ(::mprotect(pages, bytes, PROT_READ | PROT_EXEC), 0);
  return {pages, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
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

cli::verify_arguments only(const cli::any_desc& desc) {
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
        "src.type=bf16 kind=unpack", "src.type=f8_e4m3 dst.type=bf16 kind=convert_packed",
        "src.type=f32 dst.type=s4 dst.scales.k=32", "src.type=s4 dst.scales.k=32 scales.type=f16",
        "src.type=f16 dst.type=u8 dst.scales.zero_points=true kind=unpack",
        "src.type=s8 src.order=n_by_k src.format=gguf dst.scales.k=32"}) {
    for (const std::string shape : {"k=32 n=4 ", "k=at_run_time n=4 "}) {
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
              StartsWith("the avx2 kernel"));
}

TEST(WrongKernel, MakesTheSweepPrintACommandThatRepeatsEachFailure) {
  misbehave = write_nothing;
  cli::verify_arguments sweep;
  sweep.cases = 1;
  const std::string printed = failing_verify(sweep);
  const std::string command = "\n  tilepack verify --max-isa avx2 --desc '";
  EXPECT_THAT(printed, HasSubstr(command + "k="));
  EXPECT_THAT(printed, HasSubstr(command + "m="));
  std::string repeated;
  for (std::size_t at = 0; (at = printed.find(command, at)) != std::string::npos;) {
    at += command.size();
    const std::string desc = printed.substr(at, printed.find('\'', at) - at);
    repeated += failing_verify(only(cli::parse_any_desc(desc)));
  }
  EXPECT_EQ(repeated, printed);
}

// The general kernel is right, and the one made for a matrix of a single f32 misbehaves.
class WrongSmallKernel : public testing::Test {  // NOLINT(readability-identifier-naming): a suite
 protected:
  void SetUp() override {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "the right kernel needs AVX2";
    cache::clear();
  }
  void TearDown() override { cache::clear(); }

  static std::string verdict_on(void (*behaviour)(const void* src, void* dst)) {
    misbehave = behaviour;
    right_kernels = 1;
    return failing_verify(only(plain_desc(1, 1, data_type::f32)));
  }
};

TEST_F(WrongSmallKernel, IsCaughtWritingBesideTheDestination) {
  EXPECT_THAT(verdict_on([](const void* src, void* dst) {
                std::memset(dst, 0, 5);
                std::memcpy(dst, src, 4);
              }),
              StartsWith("avx2: the avx2 kernel differs from the reference at byte 4 for 'k=1 "));
  cache::clear();
  EXPECT_THAT(verdict_on([](const void* src, void* dst) {
                static_cast<char*>(std::memcpy(dst, src, 4))[-1] = 0;
              }),
              HasSubstr(" at byte -1 "));
}

TEST_F(WrongSmallKernel, IsCaughtNeedingAlignment) {
  EXPECT_THAT(verdict_on([](const void* src, void* dst) {
                if (reinterpret_cast<std::uintptr_t>(dst) % 4 == 0) std::memcpy(dst, src, 4);
              }),
              HasSubstr("' off a cache line; to repeat it:"));
}

using WrongSmallKernelDeathTest = WrongSmallKernel;  // NOLINT(readability-identifier-naming)

TEST_F(WrongSmallKernelDeathTest, IsNamedWhenItReadsPastTheSource) {
  EXPECT_EXIT(verdict_on([](const void* src, void* dst) { std::memcpy(dst, src, 5); }),
              testing::ExitedWithCode(1),
              "a kernel crashed; to repeat it: tilepack verify --max-isa avx2 --desc 'k=1 n=1 ");
}

}  // namespace
}  // namespace test
}  // namespace tilepack
