// Packing on a caller's pool of threads.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "tests/support/new_threads.hpp"

namespace tilepack::test {
namespace {

using raw_bytes = std::vector<std::uint8_t>;

TEST(PackingOnThreads, GivesTheBytesOfOneThread) {
  std::mt19937 random(1);
  raw_bytes src(1 << 21);
  std::generate(src.begin(), src.end(), random);
  for (const char* text : {
           "src.type=bf16 src.order=n_by_k dst.panel_width=48 dst.tail=zero_filled",
           "src.type=f32 dst.type=bf16",
           "src.type=s4 dst.k_group=1 dst.panel_width=6 dst.tail=narrowed",
           "src.type=s8 dst.panel_width=32 column_sums=true sums_at=after_each_panel",
           "src.type=f16 dst.panel_width=64 dst.k_block=64 dst.column_interleave=2 kind=unpack",
           ("src.type=bf16 src.order=n_by_k dst.type=u4 dst.panel_width=16 "
            "dst.scales.zero_points=true"),
           "src.type=s8 src.order=n_by_k src.format=gguf dst.panel_width=32 dst.scales.k=32",
       }) {
    const transform packer(parse_transform_desc(std::string("k=288 n=1010 ") + text));
    for (const matrix_window& window : {matrix_window{}, {32, 288, 70, 1000}}) {
      raw_bytes alone(packer.required_bytes(), 0xA5);
      raw_bytes shared = alone;
      packer.execute({.src = src.data(), .dst = alone.data(), .window = window});
      dim tasks = 0;
      packer.execute({.src = src.data(),
                      .dst = shared.data(),
                      .window = window,
                      .threads = {on_new_threads, &tasks, 3}});
      EXPECT_EQ(tasks, 3) << text;
      EXPECT_TRUE(shared == alone) << text;
    }
  }
}

// What each of 64 workers writes of a matrix of ones, in bytes.
std::vector<dim> bytes_of_64_workers(dim k, dim n) {
  struct watcher {
    raw_bytes dst;
    std::vector<dim> written{};
  };
  const auto one_by_one = [](void* pool, dim tasks, thread_pool::task_function task,
                             void* context) {
    auto& [dst, written] = *static_cast<watcher*>(pool);
    auto end = dst.begin();
    for (dim i = 0; i < tasks; ++i) {
      task(context, i);
      const auto begin = std::exchange(end, std::find(end, dst.end(), 0));
      written.push_back(end - begin);
    }
  };
  const transform packer({k, n, {data_type::u8, source_order::n_by_k}, {.panel_width = 32}});
  const raw_bytes ones(packer.source_bytes(), 1);
  watcher seen{raw_bytes(packer.required_bytes())};
  packer.execute({.src = ones.data(), .dst = seen.dst.data(), .threads = {one_by_one, &seen, 64}});
  EXPECT_TRUE(seen.dst == ones);
  return seen.written;
}

TEST(PackingOnThreads, SixtyFourWorkersGetEvenSharesOfWholePanelsThatRepayWakingThem) {
  using testing::AllOf, testing::AnyOf, testing::Each, testing::SizeIs;
  EXPECT_THAT(bytes_of_64_workers(1024, 4096), AllOf(SizeIs(64), Each(1024 * 64)));
  EXPECT_THAT(bytes_of_64_workers(1024, 4864),
              AllOf(SizeIs(64), Each(AnyOf(1024 * 64, 1024 * 96))));
  EXPECT_THAT(bytes_of_64_workers(576, 1536), AllOf(SizeIs(13), Each(AnyOf(576 * 96, 576 * 128))));
  EXPECT_THAT(bytes_of_64_workers(65536, 64), AllOf(SizeIs(2), Each(65536 * 32)));
  EXPECT_THAT(bytes_of_64_workers(256, 256), SizeIs(0));
}

TEST(PackingOnThreads, HalfAPoolIsRefusedEvenForASmallBlock) {
  const transform packer({2, 2});
  const std::vector<float> src(4, 1);
  std::vector<float> dst(4);
  const auto call = [&] {
    packer.execute({.src = src.data(), .dst = dst.data(), .threads = {.workers = 2}}, 16, 16);
  };
  EXPECT_THAT(call, testing::ThrowsMessage<error>(testing::HasSubstr("threads.workers is 2")));
  EXPECT_THAT(dst, testing::Each(0));
}

}  // namespace
}  // namespace tilepack::test
