#include "src/cli/call_inputs.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t most_buffer_bytes = std::size_t{1} << 30U;

// An odd number, so that stepping by two visits every row.
transform_args with_source_rows(const transform_desc& desc) {
  if (desc.gather == index_type::none) return {};
  // More rows than this have too many indices to be taken, or belong to an empty matrix.
  const dim rows = std::clamp<dim>(desc.src.order == source_order::k_by_n ? desc.k : desc.n, 0,
                                   dim{most_buffer_bytes});
  return {.source_rows = rows / 2 * 2 + 7};
}

transform_bytes within_limit(const transform_bytes& sizes) {
  const auto check = [](std::size_t bytes, const char* buffer) {
    if (bytes <= most_buffer_bytes) return;
    fail("the descriptor's ", buffer, " has ", bytes, " bytes, but verify takes at most ",
         most_buffer_bytes);
  };
  check(sizes.src, "source");
  check(sizes.dst, "destination");
  check(sizes.column_sums, "array of sums");
  check(sizes.scales, "array of scales");
  check(sizes.zero_points, "array of zero points");
  check(sizes.indices, "array of indices");
  return sizes;
}

void fill_bits(std::span<std::byte> bytes, std::mt19937_64& random) {
  for (std::size_t i = 0; i < bytes.size(); i += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[i], &word, std::min(sizeof word, bytes.size() - i));
  }
}

// Random bits of a type with a wide range would nearly all saturate or vanish in arithmetic, which
// hides errors. So all but every seventh value are brought near 1.
void fill_values(std::span<std::byte> bytes, data_type type, std::mt19937_64& random) {
  fill_bits(bytes, random);
  if (element_bits(type) < 8) return;
  const auto width = static_cast<std::size_t>(element_bits(type) / 8);
  for (std::size_t i = 0; i < bytes.size() / width; ++i) {
    if (i % 7 == 6) continue;
    std::byte& top = bytes[i * width + width - 1];
    const auto low = std::to_integer<unsigned>(top) % 6;
    if (type == data_type::f32 || type == data_type::bf16) {
      top = (top & std::byte{0x80}) | static_cast<std::byte>(0x3D + low);
    } else if (type == data_type::f8_e8m0) {
      top = static_cast<std::byte>(124 + low);
    } else if (type == data_type::s32) {
      std::fill_n(&bytes[i * width + 1], width - 1, std::byte{0});
    }
  }
}

// The first names the last row, beside the guard. Those of a scatter must not repeat.
void fill_indices(std::span<std::byte> bytes, const transform_desc& desc, dim source_rows,
                  std::mt19937_64& random) {
  const std::size_t width = desc.gather == index_type::s32 ? 4 : 8;
  const auto rows = static_cast<std::uint64_t>(source_rows);
  std::uint64_t index = rows - 1;
  for (std::size_t i = 0; i < bytes.size(); i += width) {
    std::memcpy(&bytes[i], &index, width);
    index = (desc.kind == transform_kind::unpack ? index + 2 : random()) % rows;
  }
}

// Unpacking is defined for the values that packing can give.
void fill_by_packing(std::span<std::byte> packed, transform_desc desc, std::mt19937_64& random) {
  desc.kind = transform_kind::pack;
  desc.gather = index_type::none;
  const transform_bytes sizes = within_limit(transform(desc, {isa::reference}).buffer_bytes());
  const aligned_buffer plain(sizes.src);
  const aligned_buffer whole(sizes.dst);  // With the padding and sums, which `packed` may lack.
  const aligned_buffer sums(sizes.column_sums);
  fill_bits(plain.bytes(), random);
  fill_bits(whole.bytes(), random);
  reference::pack(
      desc, {.src = plain.data(),
             .dst = whole.data(),
             .column_sums =
                 sizes.column_sums != 0 ? reinterpret_cast<std::int32_t*>(sums.data()) : nullptr});
  std::copy_n(whole.data(), packed.size(), packed.data());
}

}  // namespace

guarded_bytes::guarded_bytes(std::size_t size_bytes)
    : size_bytes_(size_bytes), pages_((size_bytes / page_bytes + 2) * page_bytes) {
  if (::mprotect(bytes().data() + size_bytes, page_bytes, PROT_NONE) != 0) {
    fail_with_errno("protect", "a guard page");
  }
}

std::span<std::byte> guarded_bytes::bytes() const {
  return pages_.bytes().subspan(pages_.size() - page_bytes - size_bytes_, size_bytes_);
}

call_inputs::call_inputs(const transform_desc& desc)
    : args_(with_source_rows(desc)),
      sizes_(within_limit(transform(desc, {isa::reference}).buffer_bytes(args_))),
      source_(sizes_.src),
      scales_(sizes_.scales),
      zero_points_(sizes_.zero_points),
      indices_(sizes_.indices) {
  std::mt19937_64 random;
  if (desc.kind == transform_kind::unpack) {
    fill_by_packing(source_.bytes(), desc, random);
  } else if (desc.src.type == desc.dst.type && !desc.scales && !desc.zero_points) {
    fill_bits(source_.bytes(), random);
  } else {
    fill_values(source_.bytes(), desc.src.type, random);
  }
  if (desc.scales) fill_values(scales_.bytes(), desc.scales->type, random);
  if (desc.zero_points) fill_values(zero_points_.bytes(), desc.zero_points->type, random);
  fill_indices(indices_.bytes(), desc, args_.source_rows, random);

  args_.src = source_.bytes().data();
  if (desc.scales) args_.scales = scales_.bytes().data();
  if (desc.zero_points) args_.zero_points = zero_points_.bytes().data();
  if (desc.gather != index_type::none) args_.indices = indices_.bytes().data();
}

}  // namespace tilepack::cli
