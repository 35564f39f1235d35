#include "src/pack/self_check_inputs.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>
#include <system_error>

#include "src/core/refuse.hpp"

namespace tilepack::packing {
namespace {

constexpr std::size_t guard_page_bytes = 4096;

[[noreturn]] void refuse_pages(const char* system_call) {
  const std::string reason = std::generic_category().message(errno);
  refuse(status::system_failure, "the system refused memory for options.verify (", system_call,
         ": ", reason.c_str(), ")");
}

void fill_bits(std::span<std::uint8_t> bytes, std::mt19937_64& random) {
  for (; bytes.size() >= sizeof(std::uint64_t); bytes = bytes.subspan(sizeof(std::uint64_t))) {
    const std::uint64_t word = random();
    std::memcpy(bytes.data(), &word, sizeof word);
  }
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
}

// Random bits of a type with a wide range would nearly all saturate or vanish in arithmetic, which
// hides errors. So the values are brought near 1, but for one in each `period`.
void bring_near_one(std::span<std::uint8_t> bytes, data_type type, std::size_t period = 7) {
  const auto width = static_cast<std::size_t>(row_of(type).bits / 8);
  for (std::size_t i = 0; width != 0 && (i + 1) * width <= bytes.size(); ++i) {
    if (i % period == period - 1) continue;
    std::uint8_t& top = bytes[i * width + width - 1];
    if (type == data_type::f32 || type == data_type::bf16) {
      top = static_cast<std::uint8_t>((top & 0x80) | (0x3D + top % 6));
    } else if (type == data_type::f16) {
      top = static_cast<std::uint8_t>((top & 0x8F) | 0x30);
    } else if (type == data_type::f8_e8m0) {
      top = static_cast<std::uint8_t>(124 + top % 6);
    } else if (type == data_type::s32) {
      std::fill_n(&bytes[i * width + 1], width - 1, 0);
    }
  }
}

}  // namespace

guarded_bytes::guarded_bytes(std::size_t count) : pages_(nullptr, {}) {
  if (count == 0) return;
  const std::size_t readable = (count + guard_page_bytes - 1) / guard_page_bytes * guard_page_bytes;
  const std::size_t mapped = readable + guard_page_bytes;
  void* pages = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) refuse_pages("mmap");
  pages_ = {pages, {mapped}};
  std::uint8_t* guard = static_cast<std::uint8_t*>(pages) + readable;
  if (::mprotect(guard, guard_page_bytes, PROT_NONE) != 0) refuse_pages("mprotect");
  bytes_ = {guard - count, count};
}

void guarded_bytes::unmap::operator()(void* pages) const noexcept { ::munmap(pages, mapped_bytes); }

self_check_inputs::self_check_inputs(const valid_desc& valid, const transform_bytes& sizes)
    : source_(sizes.src),
      scales_(sizes.scales),
      zero_points_(sizes.zero_points),
      indices_(sizes.indices) {
  std::mt19937_64 random;
  for (const guarded_bytes* each : {&source_, &scales_, &zero_points_}) {
    fill_bits(each->bytes(), random);
  }
  const transform_desc& desc = valid.desc;
  // One wild value decides the scale of its whole group.
  const dim group_rows = valid.finds_scales() ? fixed_geometry(valid).scale_rows : 1;
  if (goes_through_f32(valid.converts)) {
    bring_near_one(source_.bytes(), valid.type_read(), 7 * static_cast<std::size_t>(group_rows));
  }
  if (desc.scales) bring_near_one(scales_.bytes(), desc.scales->type);
  if (desc.zero_points) bring_near_one(zero_points_.bytes(), desc.zero_points->type);

  const auto width = static_cast<std::size_t>(valid.index_bytes());
  for (std::size_t at = 0; at < sizes.indices; at += width) {
    const std::size_t row = (sizes.indices - at) / width - 1;
    std::memcpy(&indices_.bytes()[at], &row, width);
  }
}

transform_args self_check_inputs::args() const {
  return {.src = source_.bytes().data(),
          .scales = scales_.bytes().data(),
          .zero_points = zero_points_.bytes().data(),
          .indices = indices_.bytes().data()};
}

}  // namespace tilepack::packing
