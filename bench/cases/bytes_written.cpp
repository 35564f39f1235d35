// How much of its destination each library writes.
#include <iostream>
#include <optional>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"

namespace tilepack::bench {
namespace {

struct block {
  data_type type;
  dim k, n, ld;
};

constexpr block small_blocks[] = {
    {data_type::bf16, 4, 4, 4},    {data_type::bf16, 4, 4, 16},   {data_type::bf16, 3, 5, 64},
    {data_type::bf16, 33, 17, 32}, {data_type::bf16, 32, 32, 32}, {data_type::s8, 4, 4, 16},
    {data_type::s8, 65, 17, 48},   {data_type::f32, 3, 5, 16},
};

// Far more than any library reads or writes for these blocks.
constexpr std::size_t buffer_bytes = std::size_t{1} << 16;

// For each byte of the destination, the value that was written there.
using writes = std::vector<std::optional<std::uint8_t>>;

// Two runs, since a byte that is written may happen to equal one filling, but not both.
writes writes_of(const packer& pack) {
  std::vector<std::uint8_t> src(buffer_bytes);
  for (std::size_t i = 0; i < src.size(); ++i) src[i] = static_cast<std::uint8_t>(1 + i % 251);

  writes seen(buffer_bytes);
  for (const std::uint8_t filling : {std::uint8_t{0}, unwritten}) {
    std::vector<std::uint8_t> dst(buffer_bytes, filling);
    const operands at{src.data(), src.data(), dst.data()};
    pack({&at, 1}, 1);
    for (std::size_t i = 0; i < dst.size(); ++i)
      if (dst[i] != filling) seen[i] = dst[i];
  }
  return seen;
}

// Such as "32 (80)": the bytes written, and the last of them plus one.
std::string summary(const writes& seen, const writes& expected) {
  std::size_t count = 0;
  std::size_t end = 0;
  bool is_right = true;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (expected[i] && seen[i] != expected[i]) is_right = false;
    if (!seen[i]) continue;
    ++count;
    end = i + 1;
  }
  return std::to_string(count) + " (" + std::to_string(end) + ")" + (is_right ? "" : ", wrong");
}

std::string peer_cell(const peer& other, const transform_desc& desc, const writes& expected) {
  try {
    return summary(writes_of(other.make_packer(desc)), expected);
  } catch (const peer_refusal& refusal) {
    return refusal.what();
  }
}

transform_desc desc_of(const block& shape, source_order order) {
  transform_desc desc{shape.k, shape.n, {shape.type, order}, {shape.type}};
  desc.src.ld = order == source_order::k_by_n ? shape.n : shape.k;
  desc.dst.panel_width = shape.ld;
  desc.dst = resolve(desc);
  return desc;
}

void print_row(const transform_desc& desc, const std::vector<peer>& peers) {
  const writes seen = writes_of(whole_matrix_packer(transform(desc)));
  const writes expected =
      writes_of(make_packer([&](const operands& at) { reference::pack(desc, at.src, at.dst); }));
  if (seen != expected) throw std::runtime_error("wrong bytes for " + to_string(desc));

  std::cout << "| " << desc.src.type << " | " << desc.src.order << " | " << desc.k << " x "
            << desc.n << " | " << desc.dst.ld << " | " << data_bytes(desc) << " | ";
  for (const peer& other : peers) std::cout << peer_cell(other, desc, expected) << " | ";
  std::cout << summary(seen, expected) << " |\n";
}

}  // namespace

void print_bytes_written(std::vector<peer> peers) {
  std::erase_if(peers, [](const peer& other) { return !other.make_packer; });
  std::cout << "Bytes written, and in brackets the buffer that they need:\n\n"
               "| type | order | K x N | ld | source | ";
  for (const peer& other : peers) std::cout << other.name << " " << other.version << " | ";
  std::cout << "tilepack |\n|";
  for (std::size_t column = 0; column < 6 + peers.size(); ++column) std::cout << " --- |";
  std::cout << "\n";
  for (const source_order order : {source_order::k_by_n, source_order::n_by_k})
    for (const block& shape : small_blocks) print_row(desc_of(shape, order), peers);
}

}  // namespace tilepack::bench
