// Conversions ask for their source ahead of its use. `check_pack` holds that to the footprint.
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <set>
#include <tilepack/tilepack.hpp>
#include <utility>
#include <vector>

#include "tests/simulator/observe.hpp"
#include "tests/support/each_isa.hpp"

namespace tilepack::test {
namespace {

TILEPACK_EACH_ISA(ReadingAhead);

TEST_P(ReadingAhead, PrefetchesEveryLineOfTheColumnsAfterTheFirstSixteen) {
  constexpr std::size_t column_bytes = 256;
  const std::vector<std::uint8_t> src(64 * column_bytes);
  std::vector<std::uint8_t> dst(src.size());
  std::set<std::uintptr_t> expected;
  for (std::size_t byte = 16 * column_bytes; byte < src.size(); byte += 64) {
    expected.insert(reinterpret_cast<std::uintptr_t>(&src[byte]));
  }
  for (const bool is_fixed : {true, false}) {
    transform_desc desc = parse_transform_desc(
        "k=128 n=64 src.type=bf16 src.order=n_by_k dst.type=s8 dst.panel_width=32");
    transform_args args{.src = src.data(), .dst = dst.data(), .stores = store_hint::cached};
    if (!is_fixed) args.shape.k = std::exchange(desc.k, at_run_time);
    const transform packer = make(desc);
    const simulator::observation seen =
        simulator::observe(GetParam(), [&] { packer.execute(args); });
    EXPECT_EQ(seen.fault, "");
    std::set<std::uintptr_t> prefetched;
    for (const simulator::access& line : seen.prefetches) prefetched.insert(line.address);
    EXPECT_EQ(prefetched, expected) << desc;
  }
}

TEST_P(ReadingAhead, TouchesBothEndsOfEveryGatheredRowFirst) {
  constexpr std::size_t rows = 20;
  constexpr std::size_t row_bytes = 96;
  const std::vector<std::uint8_t> src(rows * row_bytes);
  std::vector<std::uint16_t> dst(src.size());
  std::vector<std::int32_t> indices;
  std::vector<std::uintptr_t> expected;
  for (std::size_t i = 0; i < rows; ++i) {
    const std::size_t row = i * 7 % rows;
    indices.push_back(static_cast<std::int32_t>(row));
    expected.push_back(reinterpret_cast<std::uintptr_t>(&src[row * row_bytes]));
    expected.push_back(expected.back() + row_bytes - 1);
  }
  const transform packer = make(parse_transform_desc(
      "k=20 n=96 src.type=f8_e4m3 dst.type=bf16 gather=s32 dst.panel_width=32"));
  const simulator::observation seen = simulator::observe(GetParam(), [&] {
    packer.execute({.src = src.data(), .dst = dst.data(), .indices = indices.data()});
  });
  EXPECT_EQ(seen.fault, "");
  std::vector<std::uintptr_t> first_reads;
  for (const simulator::access& read : seen.reads) {
    const bool is_source = read.address - reinterpret_cast<std::uintptr_t>(src.data()) < src.size();
    if (is_source && first_reads.size() < expected.size()) first_reads.push_back(read.address);
  }
  EXPECT_EQ(first_reads, expected);
}

}  // namespace
}  // namespace tilepack::test
