#include "src/cli/demo_command.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/demo_token.hpp"
#include "src/cli/message.hpp"
#include "src/cli/picture.hpp"
#include "src/cli/timing.hpp"
#include "src/cli/verify.hpp"

namespace tilepack::cli {
namespace {

using bf16 = std::uint16_t;

constexpr std::size_t rounds = 7;
constexpr dim layer_k = 4096;
constexpr dim layer_n = 14336;

bf16 to_bf16(float value) { return static_cast<bf16>(std::bit_cast<std::uint32_t>(value) >> 16U); }
float to_float(bf16 value) { return std::bit_cast<float>(std::uint32_t{value} << 16U); }

// Shows the values that `memory`, the destination of `desc`, really holds.
void draw_values(const transform_desc& desc, std::span<const bf16> memory) {
  const destination_map map(desc);
  print_picture(
      std::cout, draw_destination(desc, detail::full, static_cast<dim>(memory.size_bytes())),
      [&](dim k, dim n) {
        return std::to_string(
            static_cast<int>(to_float(memory[static_cast<std::size_t>(map.offset_of(k, n))])));
      });
}

void draw_small_block(const options& kernel_options) {
  const transform kernel({4, 4, {data_type::bf16}, {data_type::bf16}}, kernel_options);
  std::array<bf16, 16> source{};
  for (std::size_t i = 0; i < source.size(); ++i) source[i] = to_bf16(static_cast<float>(i + 1));
  constexpr bf16 unwritten = 0xffff;
  std::array<bf16, 32> packed{};
  packed.fill(unwritten);
  kernel.execute(source.data(), sizeof source, packed.data(), sizeof packed);
  if (std::ranges::any_of(std::span(packed).subspan(source.size()),
                          [](bf16 value) { return value != unwritten; })) {
    fail("the kernel wrote past required_bytes(); run tilepack verify");
  }

  std::cout << "Before: a 4 x 4 bf16 matrix, K rows of N values.\n";
  draw_values(inverse(kernel.desc()), source);
  std::cout << "\nAfter: each pair of rows is interleaved. required_bytes() is "
            << kernel.required_bytes() << ".\n";
  draw_values(kernel.desc(), packed);
}

// Scrambled bits, so that a misplaced element shows.
void fill_with_noise(const aligned_buffer& buffer) {
  std::uint64_t state = 1;
  for (std::size_t at = 0; at + sizeof state <= buffer.size(); at += sizeof state) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    std::memcpy(buffer.data() + at, &state, sizeof state);
  }
}

double median(std::array<double, rounds> values) {
  std::sort(values.begin(), values.end());
  return values[rounds / 2];
}

void print_speed(const char* label, std::size_t bytes, double seconds) {
  std::cout << "  " << label << std::setw(8) << seconds * 1e3 << " ms" << std::setw(8)
            << gigabytes_per_second(bytes, seconds) << " GB/s";
}

void time_layer(const options& kernel_options) {
  const transform_desc desc{layer_k,
                            layer_n,
                            {data_type::bf16, source_order::n_by_k},
                            {.type = data_type::bf16, .panel_width = 32}};
  const transform kernel(desc, kernel_options);
  std::cout << "\nA model's layer: bf16, K = " << desc.k << ", N = " << desc.n << ", "
            << desc.src.order << ", panels of " << desc.dst.panel_width << ", "
            << kernel.source_bytes() << " bytes.\n"
            << std::flush;

  const aligned_buffer source(kernel.source_bytes());
  const aligned_buffer packed(kernel.required_bytes());
  fill_with_noise(source);

  // Alternating, so that a change in the machine's load hits both alike.
  std::array<double, rounds> copy_seconds{};
  std::array<double, rounds> pack_seconds{};
  for (std::size_t i = 0; i < rounds; ++i) {
    copy_seconds[i] = seconds_of([&] { std::memcpy(packed.data(), source.data(), source.size()); });
    pack_seconds[i] = seconds_of([&] { kernel.execute(source.data(), packed.data()); });
  }
  verify_packing(kernel, source, packed);

  std::cout << "Verified against the reference. Medians of " << rounds << " rounds, one thread:\n"
            << std::fixed << std::setprecision(2);
  print_speed("memcpy  ", source.size(), median(copy_seconds));
  std::cout << '\n';
  print_speed("tilepack", source.size(), median(pack_seconds));
  std::cout << "  (" << kernel.selected_isa() << ", " << median(pack_seconds) / median(copy_seconds)
            << " times memcpy's time)\n";
}

}  // namespace

void run_demo(const options& kernel_options) {
  draw_small_block(kernel_options);
  time_layer(kernel_options);
  time_token(layer_k, layer_n, kernel_options);
}

}  // namespace tilepack::cli
