// Conversions neither follow nor change the caller's MXCSR.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/support/each_isa.hpp"
#include "tests/support/float_modes.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::test {
namespace {

using bytes = std::vector<std::uint8_t>;

constexpr auto conversions = std::to_array<const char*>({
    "src.type=f32 dst.type=bf16",
    "src.type=f32 dst.type=f16",
    "src.type=f32 dst.type=s8",
    "src.type=f32 dst.type=f8_e4m3",
    "src.type=f16 dst.type=f32",
    "src.type=f16 dst.type=bf16",
    "src.type=f16 dst.type=f8_e5m2",
    "src.type=f16 dst.type=u4",
    "src.type=bf16 dst.type=f32",
    "src.type=bf16 dst.type=f16",
    "src.type=bf16 dst.type=f4_e2m1",
    "src.type=f8_e4m3 dst.type=bf16",
    "src.type=f8_e5m2 dst.type=f32",
    "src.type=s8 dst.type=f16",
    "src.type=f4_e2m1 dst.type=s8",
    "src.type=f32 dst.type=f32 scales.type=f32 scales.n=1",
    "src.type=f32 dst.type=f8_e4m3 scales.type=f32 scales.k=1",
    "src.type=f16 dst.type=u8 scales.type=f16 scales.n=1 zero_points.type=u8",
    "src.type=s8 dst.type=f32 zero_points.type=s32 zero_points.n=1",
    "src.type=u4 dst.type=bf16 scales.type=bf16 scales.n=1 zero_points.type=u4 zero_points.k=1",
    "src.type=f4_e2m1 dst.type=bf16 scales.type=f8_e8m0 scales.k=32 scales.n=1",
    "src.type=f8_e4m3 dst.type=bf16 scales.type=f32 scales.n=1 kind=convert_packed",
    "src.type=f16 dst.type=f32 kind=unpack",
    "src.type=f8_e4m3 dst.type=bf16 kind=unpack",
});

constexpr std::size_t buffer_bytes = 16 << 10;

// Bytes of all zeros and all ones are common, and so are denormals and both kinds of NaN.
bytes edgy_bytes(unsigned seed) {
  constexpr std::array<std::uint8_t, 4> edges{0x00, 0x7f, 0x80, 0xff};
  std::mt19937 random(seed);
  bytes values(buffer_bytes);
  for (std::uint8_t& value : values) {
    value =
        random() % 2 == 0 ? edges[random() % edges.size()] : static_cast<std::uint8_t>(random());
  }
  return values;
}

class float_modes : public each_isa {
 protected:
  using call = std::function<void(const transform_args&)>;

  static transform_desc desc_of(const char* conversion, dim n) {
    return parse_transform_desc("k=35 n=" + std::to_string(n) + " " + conversion);
  }

  bytes packed_in_mode(unsigned mode, const call& pack) const {
    bytes dst(buffer_bytes);
    const transform_args args{.src = src_.data(),
                              .dst = dst.data(),
                              .scales = scales_.data(),
                              .zero_points = zero_points_.data()};
    run([&] { call_in_mode(mode, [&] { pack(args); }); });
    return dst;
  }

  void expect_the_same_in_every_mode(const call& pack) const {
    const bytes usual = packed_in_mode(mxcsr::usual, pack);
    for (const unsigned mode : mxcsr::modes) {
      EXPECT_TRUE(packed_in_mode(mode, pack) == usual) << "MXCSR " << std::hex << mode;
    }
  }

 private:
  bytes src_ = edgy_bytes(1);
  bytes scales_ = edgy_bytes(2);
  bytes zero_points_ = edgy_bytes(3);
};

TILEPACK_SUITE_OVER(FloatModes, float_modes, packing_isas());

TEST_P(FloatModes, NeitherChangeAResultNorAreChangedByACall) {
  for (const char* conversion : conversions) {
    SCOPED_TRACE(conversion);
    const transform_desc desc = desc_of(conversion, 67);
    const transform packer = make(desc);
    const transform_bytes sizes = packer.buffer_bytes();
    expect_the_same_in_every_mode(
        [&](const transform_args& args) { packer.execute(only_named(desc, args)); });
    expect_the_same_in_every_mode(
        [&](const transform_args& args) { packer.execute(only_named(desc, args), sizes); });
    if (GetParam() == isa::reference) {
      expect_the_same_in_every_mode(
          [&](const transform_args& args) { reference::pack(desc, only_named(desc, args)); });
    }
    if (desc.scales || desc.zero_points) continue;
    expect_the_same_in_every_mode(
        [&](const transform_args& args) { packer.execute(args.src, args.dst); });
    expect_the_same_in_every_mode([&](const transform_args& args) {
      packer.execute(args.src, sizes.src, args.dst, sizes.dst);
    });
  }
}

// A generator that computed its tables with the CPU's floats would bake the mode into the kernel.
TEST_P(FloatModes, DoNotChangeAKernelThatIsGeneratedUnderThem) {
  dim n = 32;  // A new shape each time, or the kernel would come from the cache.
  for (const unsigned rounding : {mxcsr::rounding_down, mxcsr::rounding_up}) {
    ++n;
    for (const char* conversion : conversions) {
      const transform_desc desc = desc_of(conversion, n);
      std::optional<transform> packer;
      call_in_mode(mxcsr::usual | rounding | mxcsr::flush_to_zero | mxcsr::denormals_are_zero,
                   [&] { packer = make(desc); });
      const call kernel = [&](const transform_args& args) {
        packer->execute(only_named(desc, args));
      };
      const call scalar = [&](const transform_args& args) {
        reference::pack(desc, only_named(desc, args));
      };
      EXPECT_TRUE(packed_in_mode(mxcsr::usual, kernel) == packed_in_mode(mxcsr::usual, scalar))
          << desc;
    }
  }
}

}  // namespace
}  // namespace tilepack::test
