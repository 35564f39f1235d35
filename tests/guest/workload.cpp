#include "tests/guest/workload.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <tilepack/tilepack.hpp>

namespace tilepack::test {
namespace {

using bytes = std::vector<std::uint8_t>;

constexpr std::array transforms{
    "src.type=bf16",
    "src.type=s8 src.order=n_by_k dst.panel_width=16",
    "src.type=f32 dst.type=bf16",
    "src.type=f32 dst.type=s8 scales.type=f32 scales.n=1 column_sums=true",
};
constexpr std::array multiplied_types{data_type::f32, data_type::bf16, data_type::s8};
constexpr int rounds_per_product = 16;

// As floats these are 2, 2.5, 3 or 3.5, so that sums are exact in any order.
bytes made_up(data_type type, std::size_t size, std::uint32_t seed) {
  bytes values(size);
  const auto width = static_cast<std::size_t>(element_bits(type) / 8);
  for (std::size_t top = width - 1; top < size; top += width) {
    seed = seed * 1664525 + 1013904223;
    values[top] = width == 1 ? static_cast<std::uint8_t>(seed >> 24) : 0x40;
    if (width > 1) values[top - 1] = static_cast<std::uint8_t>(seed >> 30 << 5);
  }
  return values;
}

void check_transform(const transform& packer) {
  const transform_desc& desc = packer.desc();
  const transform_bytes sizes = packer.buffer_bytes();
  const bytes src = made_up(desc.src.type, sizes.src, 1);
  const bytes scales = made_up(data_type::f32, sizes.scales, 2);
  std::array<bytes, 2> packed{bytes(sizes.dst), bytes(sizes.dst)};
  std::array<std::vector<std::int32_t>, 2> sums;
  const auto args = [&](std::size_t side) -> transform_args {
    sums[side].resize(sizes.column_sums / 4);
    return {src.data(), packed[side].data(), {}, {}, sums[side].data(), scales.data()};
  };
  packer.execute(args(0), sizes);
  reference::pack(desc, args(1));
  if (packed[0] != packed[1] || sums[0] != sums[1]) {
    throw std::runtime_error("wrong bytes from " + to_string(desc));
  }
}

template <class Product, class Desc>
void check_product(const Desc& desc) {
  const Product product(desc);
  const gemm_sizes sizes = product.sizes();
  const bytes a = made_up(desc.a_type, sizes.a_bytes, 3);
  const bytes b = made_up(desc.b.type, sizes.b_bytes, 4);
  const bytes scales = made_up(data_type::f32, sizes.scales_bytes, 5);
  bytes scratch(sizes.scratch_bytes);
  bytes actual(sizes.c_bytes);
  bytes expected(sizes.c_bytes);
  gemm_args args{a.data(), b.data(), actual.data(), scratch.data()};
  args.output.scales = reinterpret_cast<const float*>(scales.data());
  product.execute(args, sizes);
  args.c = expected.data();
  reference::multiply(desc, args);
  if (actual != expected) {
    throw std::runtime_error("a wrong product of " + to_string(desc.a_type) +
                             " at m=" + std::to_string(desc.m));
  }
}

void check_products(int index) {
  const data_type type =
      multiplied_types[static_cast<std::size_t>(index) % multiplied_types.size()];
  const dim m = 1 + index % 8;
  gemm_desc packed{m, 19, 12, type, {type}, data_type::bf16};
  packed.output.scales = granularity::per_column;
  check_product<gemm>(packed);
  check_product<matmul>(matmul_desc{m, 19, 13, type, {type}, data_type::f32});
}

// Remembers which code last ran in each cache line.
class code_history {
 public:
  bool replaces_other_code(const kernel_info& kernel) {
    constexpr std::size_t line_bytes = 64;
    const std::size_t identity =
        std::hash<std::string>{}(std::string(kernel.code.begin(), kernel.code.end()));
    const auto start = reinterpret_cast<std::uintptr_t>(kernel.address);
    bool replaces = false;
    for (std::size_t offset = 0; offset < kernel.code.size(); offset += line_bytes) {
      std::size_t& last = lines_.try_emplace(start + offset, identity).first->second;
      replaces = replaces || last != identity;
      last = identity;
    }
    return replaces;
  }

 private:
  std::map<std::uintptr_t, std::size_t> lines_;
};

}  // namespace

int run_workload(int rounds) {
  cache::set_limit_bytes(32 << 10);
  code_history history;
  int reuses = 0;
  for (int round = 0; round < rounds; ++round) {
    const transform packer(parse_transform_desc(
        "k=" + std::to_string(1 + round % 13) + " n=" + std::to_string(1 + round % 37) + " " +
        transforms[static_cast<std::size_t>(round) % transforms.size()]));
    check_transform(packer);
    if (history.replaces_other_code(packer.inspect())) ++reuses;
    if (round % rounds_per_product == 0) check_products(round / rounds_per_product);
  }
  return reuses;
}

}  // namespace tilepack::test
