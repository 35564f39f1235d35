// The code that docs/quantized.md shows, in its surroundings.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <tilepack/tilepack.hpp>
#include <vector>

namespace tilepack::test {
namespace {

TEST(QuantizedPage, PacksFloatsAndGivesThemBack) {
  const dim k = 64;
  const dim n = 70;
  std::vector<float> weights(k * n);
  for (dim i = 0; i < k * n; ++i) {
    const dim steps = (i % 16 - 8) * (i / k + 1);
    weights.at(static_cast<std::size_t>(i)) = static_cast<float>(steps);
  }
  std::vector<float> values(weights.size());

  packed_layout layout{.type = data_type::s4, .panel_width = 64};
  layout.scales = group_scales{.k = 32, .type = data_type::f16};
  const transform_desc desc{k, n, {data_type::f32, source_order::n_by_k}, layout};
  std::vector<std::byte> packed(transform::required_bytes(desc));
  transform(desc).execute(weights.data(), packed.data());
  transform(inverse(desc)).execute(packed.data(), values.data());

  EXPECT_EQ(values, weights);
  const std::vector<std::int64_t> tokens{69, 0};
  std::vector<float> rows(2 * k);

  transform_desc embed{k, at_run_time, {data_type::f32, source_order::n_by_k}, resolve(desc)};
  embed.kind = transform_kind::look_up;
  embed.gather = index_type::s64;
  transform(embed).execute({.src = packed.data(),
                            .dst = rows.data(),
                            .shape = {.n = std::ssize(tokens)},
                            .indices = tokens.data()});

  EXPECT_EQ(rows[1], -7 * 70);
  EXPECT_EQ(rows[k + 1], -7);
}

TEST(QuantizedPage, KeepsGivenValues) {
  const dim k = 128;
  const dim n = 8;
  const packed_layout layout{.type = data_type::s4, .scales = group_scales{}};
  const std::vector<std::uint32_t> q(k * n / 8, 0x33333333);
  const std::vector<std::uint16_t> scales(n, 0x4000);
  const std::vector<std::uint32_t> qzeros(1, 0x77777777);
  const std::vector<std::int32_t> g_idx(k, 0);
  std::vector<std::byte> packed(1024);
  std::vector<float> values(k * n);

  transform_desc given{k, n, {data_type::s4, source_order::n_by_k}, layout};
  given.scales = block_values{data_type::f16, 128, 1};
  transform(given).execute({.src = q.data(), .dst = packed.data(), .scales = scales.data()});

  transform(inverse(given)).execute(packed.data(), values.data());
  EXPECT_THAT(values, testing::Each(3 * 2));
  const std::vector<std::uint32_t>& qweight = q;

  const auto desc = presets::gptq_weights(/*bits=*/4, k, n, {128, data_type::f16}, layout);
  transform(desc).execute({.src = qweight.data(),
                           .dst = packed.data(),
                           .scales = scales.data(),
                           .zero_points = qzeros.data(),
                           .indices = g_idx.data()});

  transform(inverse(desc)).execute(packed.data(), values.data());
  EXPECT_THAT(values, testing::Each((3 - 8) * 2));
}

}  // namespace
}  // namespace tilepack::test
