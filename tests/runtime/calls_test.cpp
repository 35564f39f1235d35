// What each form of `execute` does with arguments that are wrong or missing.
#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::StartsWith;

class refused_call : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(memory, testing::Each(7)) << "a refused call wrote"; }

  std::string verdict(const transform_desc& desc, const run_time_shape& shape,
                      const matrix_window& window = {},
                      status expected = status::invalid_argument) {
    return refusal([&] { transform(desc).execute({src, dst, shape, window}, 512, 512); }, expected);
  }

  std::vector<std::uint8_t> memory = std::vector<std::uint8_t>(1024, 7);
  std::uint8_t* src = memory.data();
  std::uint8_t* dst = memory.data() + 512;
};
using CheckedCall = refused_call;
using UncheckedCallDeathTest = refused_call;

TEST_F(CheckedCall, RefusesShortNullAndOverlappingBuffers) {
  const transform packer(plain_desc(3, 4));
  const auto with = [&](const void* from, std::size_t from_bytes, void* to, std::size_t to_bytes) {
    std::string message =
        refusal([&] { packer.execute(from, from_bytes, to, to_bytes); }, status::invalid_buffer);
    EXPECT_EQ(refusal(
                  [&] {
                    packer.execute({from, to}, from_bytes, to_bytes);
                  },
                  status::invalid_buffer),
              message);
    return message;
  };
  EXPECT_EQ(with(src, 24, dst, 31),
            "dst_bytes is 31, but the destination needs 32 bytes; see required_bytes()");
  EXPECT_THAT(with(src, 23, dst, 32), StartsWith("src_bytes is 23, but the source has 24 bytes"));
  EXPECT_THAT(with(nullptr, 24, dst, 32), StartsWith("src is null"));
  EXPECT_THAT(with(src, 24, nullptr, 32), StartsWith("dst is null"));
  EXPECT_THAT(with(src, 24, src, 32), StartsWith("dst is 0 bytes from src"));
  EXPECT_THAT(with(src, 24, src + 23, 32), StartsWith("dst is 23 bytes from src"));
  EXPECT_THAT(with(src + 31, 24, src, 32), StartsWith("dst is -31 bytes from src"));
}

TEST(AdjacentBuffers, DoNotOverlap) {
  const transform packer(plain_desc(3, 4));
  std::vector<std::uint8_t> memory(56);
  EXPECT_NO_THROW(packer.execute(memory.data(), 56, &memory[24], 32));
  EXPECT_NO_THROW(packer.execute(&memory[32], 24, memory.data(), 56));
}

TEST_F(CheckedCall, RefusesAMissingOrWrongShape) {
  transform_desc desc = plain_desc(at_run_time, 4);
  desc.src.ld = at_run_time;
  EXPECT_THAT(refusal([&] { transform(desc).execute(src, 512, dst, 512); }),
              StartsWith("k is at_run_time, but this call takes no shape"));
  EXPECT_THAT(verdict(desc, {}), StartsWith("shape.k is -1, but k is at_run_time"));
  EXPECT_THAT(verdict(desc, {.k = 4, .n = 5}),
              StartsWith("shape.n is 5, but n is not at_run_time"));
  EXPECT_THAT(verdict(desc, {.k = 4, .dst_ld = 8}), StartsWith("shape.dst_ld is 8"));
  EXPECT_THAT(verdict(desc, {.k = 4, .src_ld = 3}), StartsWith("src.ld is 3"));
  EXPECT_THAT(verdict(desc, {.k = dim{1} << 62}, {}, status::too_large), StartsWith("k is 46116"));
  EXPECT_THAT(verdict(desc, {.k = 65}, {}, status::invalid_buffer), StartsWith("src_bytes is 512"));
}

TEST_F(CheckedCall, RefusesAWindowOutsideTheMatrixOrInsideAGroup) {
  const transform_desc desc = plain_desc(7, 4);
  EXPECT_EQ(verdict(desc, {}, {.k_end = 8}),
            "window.k_begin is 0 and window.k_end is 8, but they must be in order, from 0 to k, "
            "which is 7");
  EXPECT_THAT(verdict(desc, {}, {.n_begin = 3, .n_end = 2}), StartsWith("window.n_begin is 3"));
  EXPECT_THAT(verdict(desc, {}, {.n_begin = -1}), StartsWith("window.n_begin is -1"));
  EXPECT_THAT(verdict(desc, {}, {.k_begin = 1}, status::unsupported),
              StartsWith("window.k_begin is 1, but a window may not cut a group"));
  EXPECT_THAT(verdict(desc, {}, {.k_end = 3}, status::unsupported),
              StartsWith("window.k_end is 3"));
}

TEST_F(UncheckedCallDeathTest, AbortsWithTheReason) {
  const transform packer(plain_desc(at_run_time, 4));
  EXPECT_DEATH(packer.execute(src, dst), "tilepack: k is at_run_time");
  EXPECT_DEATH(packer.required_bytes(), "tilepack: k is at_run_time");
  EXPECT_DEATH(packer.execute({src, dst}), "tilepack: shape.k is -1");
  EXPECT_DEATH(packer.execute({src, dst, {.k = 4}, {.n_end = 5}}), "window.n_end is 5");
}

}  // namespace
}  // namespace tilepack::test
