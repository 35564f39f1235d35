#include "src/cli/check_descriptor.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <utility>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t margin_bytes = 256;  // Watched on both sides of the destination.
constexpr std::size_t most_buffer_bytes = std::size_t{1} << 30U;
constexpr std::byte stale{0xA5};

std::size_t within_limit(std::size_t bytes, const char* buffer) {
  if (bytes <= most_buffer_bytes) return bytes;
  fail("the descriptor's ", buffer, " has ", bytes, " bytes, but verify takes at most ",
       most_buffer_bytes);
}

transform_desc verifiable(const transform_desc& desc) {
  if (desc.column_sums) {
    fail(
        "column_sums is true, but verify checks only the packed bytes; leave it out, and use "
        "options::verify or TILEPACK_VERIFY=1 for the sums");
  }
  for (const dim field : {desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride}) {
    if (field != at_run_time) continue;
    fail("the descriptor has a field at_run_time; give a number, which is also tried at run time");
  }
  return desc;
}

std::pair<transform_desc, run_time_shape> with_shape_deferred(transform_desc desc) {
  run_time_shape shape{desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride};
  desc.k = desc.n = desc.src.ld = desc.dst.ld = desc.dst.panel_stride = at_run_time;
  return {desc, shape};
}

}  // namespace

descriptor_check::descriptor_check(const transform_desc& desc)
    : desc_(verifiable(desc)),
      source_bytes_(within_limit(transform::source_bytes(desc), "source")),
      required_bytes_(within_limit(transform::required_bytes(desc), "destination")),
      source_pages_((source_bytes_ / page_bytes + 2) * page_bytes),
      expected_(required_bytes_ + 2 * margin_bytes),
      actual_(expected_.size() + margin_bytes) {
  if (::mprotect(source() + source_bytes_, page_bytes, PROT_NONE) != 0) {
    fail_with_errno("protect", "a guard page");
  }
  std::minstd_rand random;
  std::generate_n(source(), source_bytes_, [&] { return static_cast<std::byte>(random() >> 8U); });
  std::fill_n(expected_.data(), expected_.size(), stale);
  reference::pack(desc, source(), expected_.data() + margin_bytes);
}

// It ends where the last page, a guard, begins.
std::byte* descriptor_check::source() const {
  return source_pages_.data() + source_pages_.size() - page_bytes - source_bytes_;
}

std::string descriptor_check::compare(std::size_t misalignment_bytes,
                                      const std::function<void(void*)>& pack) const {
  std::byte* actual = actual_.data() + misalignment_bytes;
  std::fill_n(actual, expected_.size(), stale);
  pack(actual + margin_bytes);
  if (std::memcmp(actual, expected_.data(), expected_.size()) == 0) return "";
  const std::byte* wrong = std::mismatch(actual, actual + expected_.size(), expected_.data()).first;
  return "byte " + std::to_string(wrong - (actual + margin_bytes)) + " differs from the reference";
}

std::string descriptor_check::first_fault(isa level) const {
  const auto deferred = with_shape_deferred(desc_);
  const transform fixed(desc_, {level});
  const transform open(deferred.first, {level});
  const dim k_group = resolve(desc_).k_group;
  const dim k = desc_.k / 2 / k_group * k_group;
  const dim n = desc_.n / 3;
  const std::array<matrix_window, 4> quarters{
      {{k, automatic, n, automatic}, {0, k, n, automatic}, {k, automatic, 0, n}, {0, k, 0, n}}};

  const std::array<std::pair<const char*, std::function<void(void*)>>, 3> ways{{
      {"", [&](void* dst) { fixed.execute(source(), dst); }},
      {" with the shape at run time",
       [&](void* dst) {
         open.execute({source(), dst, deferred.second});
       }},
      {" in windows",
       [&](void* dst) {
         for (const matrix_window& part : quarters) fixed.execute({source(), dst, {}, part});
       }},
  }};
  for (const auto& [way, pack] : ways) {
    for (const std::size_t misalignment_bytes : {0U, 1U}) {
      const std::string fault = compare(misalignment_bytes, pack);
      if (!fault.empty()) return fault + way;
    }
  }
  return "";
}

}  // namespace tilepack::cli
