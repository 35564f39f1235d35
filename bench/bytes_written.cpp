#include "bench/bytes_written.hpp"

#include <iostream>
#include <optional>
#include <tilepack/tilepack.hpp>

#include "bench/table.hpp"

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
  if (!other.make_packer) return "left out";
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

std::vector<std::string> row_for(const transform_desc& desc, const std::vector<peer>& peers) {
  const transform ours(desc);
  const writes seen =
      writes_of(make_packer([&](const operands& at) { ours.execute(at.src, at.dst); }));
  const writes expected =
      writes_of(make_packer([&](const operands& at) { reference::pack(desc, at.src, at.dst); }));
  if (seen != expected) throw std::runtime_error("wrong bytes for " + to_string(desc));

  std::vector<std::string> row{to_string(desc.src.type), to_string(desc.src.order),
                               std::to_string(desc.k) + " x " + std::to_string(desc.n),
                               std::to_string(desc.dst.ld), std::to_string(data_bytes(desc))};
  for (const peer& other : peers) row.push_back(peer_cell(other, desc, expected));
  row.push_back(summary(seen, expected));
  return row;
}

}  // namespace

void print_bytes_written(const std::vector<peer>& peers) {
  table rows{{"type", "order", "K x N", "ld", "source"}};
  for (const peer& other : peers) {
    std::cout << other.name << " " << other.version << "\n";
    rows.front().push_back(other.name);
  }
  rows.front().emplace_back("tilepack");
  std::cout << "tilepack runs "
            << transform(desc_of(small_blocks[0], source_order::k_by_n)).selected_isa()
            << "\n\nBytes written, and in brackets the buffer that they need:\n\n";

  for (const source_order order : {source_order::k_by_n, source_order::n_by_k})
    for (const block& shape : small_blocks) rows.push_back(row_for(desc_of(shape, order), peers));
  print_table(rows);
}

}  // namespace tilepack::bench
