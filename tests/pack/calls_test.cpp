// What each form of `execute` does with arguments that are wrong or missing.
#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/only_named.hpp"
#include "tests/support/pack_case.hpp"
#include "tests/support/refusal.hpp"

namespace tilepack::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// Its buffers need 48, 16, 16, 12, 4 and 32 bytes, if there are three rows to gather from.
transform_desc desc_with_all_operands() {
  return parse_transform_desc(
      "k=4 n=4 src.type=f32 dst.type=s8 column_sums=true scales.k=1 zero_points.type=s8 "
      "zero_points.n=1 gather=s64");
}

class refused_call : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(memory, testing::Each(7)) << "a refused call wrote"; }

  std::string verdict(const transform_desc& desc, const run_time_shape& shape,
                      const matrix_window& window = {},
                      status expected = status::invalid_argument) {
    return refusal([&] { transform(desc).execute({src, dst, shape, window}, 512, 512); }, expected);
  }

  // For a transform with every operand. Each buffer has 64 bytes.
  transform_args all_operands() {
    transform_args args{src, dst};
    args.column_sums = reinterpret_cast<std::int32_t*>(dst + 64);
    args.scales = src + 64;
    args.zero_points = src + 128;
    args.indices = indices.data();
    args.source_rows = 3;
    return args;
  }

  static std::string verdict_on(const transform_desc& desc, const transform_args& args,
                                status expected = status::invalid_argument,
                                const transform_bytes& sizes = {64, 64, 64, 64, 64, 64}) {
    return refusal([&] { transform(desc).execute(only_named(desc, args), sizes); }, expected);
  }

  std::array<std::int64_t, 8> indices{};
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

TEST_F(CheckedCall, RefusesAWindowOutsideTheMatrix) {
  const transform_desc desc = plain_desc(7, 4);
  EXPECT_EQ(verdict(desc, {}, {.k_end = 8}),
            "window.k_begin is 0 and window.k_end is 8, but they must be in order, from 0 to k, "
            "which is 7");
  EXPECT_THAT(verdict(desc, {}, {.n_begin = 3, .n_end = 2}), StartsWith("window.n_begin is 3"));
  EXPECT_THAT(verdict(desc, {}, {.n_begin = -1}), StartsWith("window.n_begin is -1"));
}

TEST_F(CheckedCall, RefusesAWindowThatWouldWriteHalfAByte) {
  const auto of = [&](const std::string& fields, const matrix_window& window) {
    return verdict(parse_transform_desc("k=6 n=6 src.type=s4 " + fields), {}, window);
  };
  EXPECT_THAT(of("", {.k_begin = 1}),
              AllOf(StartsWith("window.k_begin is 1"), HasSubstr("mid-byte")));
  EXPECT_THAT(of("", {.k_end = 3}), StartsWith("window.k_end is 3"));
  EXPECT_THAT(of("dst.k_group=1", {.n_begin = 3}), StartsWith("window.n_begin is 3"));
  EXPECT_THAT(of("dst.k_group=1", {.n_end = 5}), StartsWith("window.n_end is 5"));
  EXPECT_THAT(of("kind=unpack", {.n_end = 5}), StartsWith("window.n_end is 5"));
  EXPECT_THAT(of("kind=unpack src.order=n_by_k dst.type=s8", {.k_begin = 1}),
              StartsWith("window.k_begin is 1"));
}

TEST_F(CheckedCall, RefusesANullOperand) {
  const auto without = [&](const void* transform_args::*pointer) {
    transform_args args = all_operands();
    args.*pointer = nullptr;
    const std::string message = verdict_on(desc_with_all_operands(), args, status::invalid_buffer);
    EXPECT_EQ(
        refusal([&] { reference::pack(desc_with_all_operands(), args); }, status::invalid_buffer),
        message);
    return message;
  };
  EXPECT_THAT(without(&transform_args::scales), StartsWith("scales is null"));
  EXPECT_THAT(without(&transform_args::zero_points), StartsWith("zero_points is null"));
  EXPECT_THAT(without(&transform_args::indices), StartsWith("indices is null"));
}

TEST_F(CheckedCall, RefusesAShortOperand) {
  const auto with = [&](const transform_bytes& sizes) {
    return verdict_on(desc_with_all_operands(), all_operands(), status::invalid_buffer, sizes);
  };
  EXPECT_THAT(with({47, 16, 16, 12, 4, 32}), StartsWith("src_bytes is 47, but the source has 48"));
  EXPECT_THAT(with({48, 16, 16, 11, 4, 32}),
              AllOf(HasSubstr("scales is 11"), HasSubstr("12 bytes")));
  EXPECT_THAT(with({48, 16, 16, 12, 3, 32}),
              AllOf(HasSubstr("zero_points is 3"), HasSubstr("4 bytes")));
  EXPECT_THAT(with({48, 16, 16, 12, 4, 31}),
              AllOf(HasSubstr("indices is 31"), HasSubstr("32 bytes")));
}

TEST_F(CheckedCall, RefusesAnOperandThatOverlapsWhatIsWritten) {
  const auto with = [&](const void* transform_args::*pointer, const void* value) {
    transform_args args = all_operands();
    args.*pointer = value;
    return verdict_on(desc_with_all_operands(), args, status::invalid_buffer);
  };
  EXPECT_THAT(with(&transform_args::scales, dst + 15), StartsWith("scales is 15 bytes from dst"));
  EXPECT_THAT(with(&transform_args::zero_points, dst + 61),
              StartsWith("zero_points is -3 bytes from column_sums"));
  EXPECT_THAT(with(&transform_args::indices, dst - 31),
              StartsWith("indices is -31 bytes from dst"));
}

TEST_F(CheckedCall, RefusesAnIndexOutOfRange) {
  for (const dim index : {dim{-1}, dim{3}, dim{1} << 32}) {
    indices[3] = index;
    EXPECT_THAT(verdict_on(desc_with_all_operands(), all_operands()),
                AllOf(StartsWith("indices[3] is " + std::to_string(index)),
                      HasSubstr("source_rows, which is 3")));
  }
  const std::array<std::int32_t, 2> narrow{2, -5};
  transform_args args = all_operands();
  args.indices = narrow.data();
  for (const std::string form : {"k=2 n=4", "k=4 n=2 src.order=n_by_k", "k=2 n=4 kind=unpack"}) {
    EXPECT_THAT(verdict_on(parse_transform_desc(form + " src.type=s8 gather=s32"), args),
                StartsWith("indices[1] is -5"))
        << form;
  }
}

TEST_F(CheckedCall, RefusesMissingOrTooManySourceRows) {
  transform_desc desc = desc_with_all_operands();
  transform_args args = all_operands();
  args.source_rows = automatic;
  EXPECT_THAT(verdict_on(desc, args), StartsWith("source_rows is -1"));
  args.source_rows = dim{1} << 60;
  EXPECT_THAT(verdict_on(desc, args, status::too_large), StartsWith("source_rows is 11529"));
  args.source_rows = dim{1} << 31;
  EXPECT_EQ(transform(desc).buffer_bytes(args).scales, std::size_t{4} << 31);
  desc.scales = block_values{data_type::f32, 2};
  EXPECT_EQ(transform(desc).buffer_bytes(args).scales, std::size_t{4} << 30);
}

TEST_F(CheckedCall, RefusesAPlainWindowWhereThereIsNone) {
  transform_args args = all_operands();
  args.plain_is_window = true;
  EXPECT_THAT(verdict_on(desc_with_all_operands(), args), StartsWith("plain_is_window is true"));
  EXPECT_THAT(verdict_on(parse_transform_desc("k=4 n=4 src.type=s8 kind=convert_packed"), args),
              StartsWith("plain_is_window is true"));
}

TEST_F(CheckedCall, RefusesAHintThatIsNoneOfTheThree) {
  const transform packer(parse_transform_desc("k=4 n=4 src.type=s8"));
  const transform_args args{.src = src, .dst = dst, .stores = static_cast<store_hint>(3)};
  EXPECT_THAT(refusal([&] { packer.execute(args, 512, 512); }), StartsWith("stores is 3"));
}

TEST_F(CheckedCall, RefusesAShapeThatOutgrowsAFixedStride) {
  const auto of = [&](const std::string& fields) {
    return verdict(parse_transform_desc("k=8 n=at_run_time " + fields), {.n = 5});
  };
  EXPECT_THAT(of("src.type=s8 dst.k_block=4 dst.k_block_stride=16"),
              StartsWith("dst.k_block_stride is 16"));
  EXPECT_THAT(of("src.type=f16 scales.k=1 scales.n=1 scales.ld=4"), StartsWith("scales.ld is 4"));
  EXPECT_THAT(of("src.type=u4 dst.k_group=1"), StartsWith("n is 5"));
}

TEST_F(CheckedCall, InTheShortFormRefusesADescriptorWithOperands) {
  for (const std::string field : {"scales", "zero_points"}) {
    const transform packer(parse_transform_desc("k=4 n=4 src.type=f32 " + field + ".type=f32"));
    EXPECT_THAT(refusal([&] { packer.execute(src, 512, dst, 512); }), StartsWith(field + " is"));
  }
  const transform packer(parse_transform_desc("k=4 n=4 src.type=f32 gather=s32"));
  EXPECT_THAT(refusal([&] { packer.execute(src, 512, dst, 512); }), StartsWith("gather is"));
}

TEST(UncheckedGather, IgnoresSourceRows) {
  const std::array<std::uint8_t, 3> rows{10, 11, 12};
  const std::array<std::int32_t, 2> indices{2, 0};
  std::array<std::uint8_t, 2> packed{};
  transform_args args{rows.data(), packed.data()};
  args.indices = indices.data();
  transform(parse_transform_desc("k=2 n=1 src.type=u8 dst.k_group=2 gather=s32")).execute(args);
  EXPECT_THAT(packed, testing::ElementsAre(12, 10));
}

TEST_F(UncheckedCallDeathTest, AbortsIfTheShortFormLacksAnOperand) {
  const transform packer(parse_transform_desc("k=4 n=4 src.type=f32 scales.type=f32"));
  EXPECT_DEATH(packer.execute(src, dst), "tilepack: scales is");
}

TEST_F(UncheckedCallDeathTest, AbortsWithTheReason) {
  const transform packer(plain_desc(at_run_time, 4));
  EXPECT_DEATH(packer.execute(src, dst), "tilepack: k is at_run_time");
  EXPECT_DEATH(packer.required_bytes(), "tilepack: k is at_run_time");
  EXPECT_DEATH(packer.execute({src, dst}), "tilepack: shape.k is -1");
  EXPECT_DEATH(packer.execute({src, dst, {.k = 4}, {.n_end = 5}}), "window.n_end is 5");
}

TEST(ColumnSumsBuffer, IsRefusedIfNullShortOrOverlapping) {
  const transform packer(summed_desc(4, 3));
  std::vector<std::int32_t> memory(9, 7);  // the source, the destination, the sums
  const auto verdict = [&](std::int32_t* sums, std::size_t sums_bytes) {
    return refusal(
        [&] {
          packer.execute({memory.data(), &memory[3], {}, {}, sums}, 12, 12, sums_bytes);
        },
        status::invalid_buffer);
  };
  EXPECT_EQ(verdict(nullptr, 12), "column_sums is null, but the sums need 12 bytes");
  EXPECT_THAT(verdict(&memory[6], 11), StartsWith("sums_bytes is 11, but the sums need 12"));
  EXPECT_THAT(verdict(&memory[2], 12), StartsWith("column_sums is 8 bytes from src"));
  EXPECT_THAT(verdict(&memory[5], 12), StartsWith("column_sums is 8 bytes from dst"));
  EXPECT_THAT(refusal([&] { packer.execute(memory.data(), 12, &memory[3], 12); }),
              StartsWith("column_sums is true, but this call"));
  EXPECT_THAT(memory, testing::Each(7));
}

TEST(ColumnSumsDeathTest, UncheckedCallsWithoutThemAbort) {
  const transform packer(summed_desc(4, 3));
  std::vector<std::uint8_t> src(12);
  std::vector<std::uint8_t> dst(12);
  EXPECT_DEATH(packer.execute(src.data(), dst.data()), "tilepack: column_sums is true");
  EXPECT_DEATH(packer.execute({src.data(), dst.data()}), "tilepack: column_sums is null");
}

}  // namespace
}  // namespace tilepack::test
