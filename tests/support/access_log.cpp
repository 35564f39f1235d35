#include "tests/support/access_log.hpp"

#include <algorithm>
#include <vector>

namespace tilepack::test {
namespace {

using byte_span = std::span<std::uint8_t>;
using access_log = std::vector<simulator::access>;

std::ptrdiff_t offset_in(byte_span placed, const simulator::access& access) {
  return static_cast<std::ptrdiff_t>(access.address -
                                     reinterpret_cast<std::uintptr_t>(placed.data()));
}

// A stray access is blamed on the buffer that it lies nearest to.
buffer nearest_buffer(const per_buffer<byte_span>& placed, const simulator::access& access) {
  const auto distance = [&](byte_span one) {
    const std::ptrdiff_t offset = offset_in(one, access);
    return std::max(-offset, offset - std::ssize(one));
  };
  const auto* nearest =
      std::min_element(placed.begin(), placed.end(),
                       [&](byte_span a, byte_span b) { return distance(a) < distance(b); });
  return static_cast<buffer>(nearest - placed.begin());
}

std::string compare_log(const access_log& log, const per_buffer<byte_span>& placed,
                        const per_buffer<footprint>& touched, byte_set footprint::*expected,
                        const std::string& verb) {
  per_buffer<byte_set> seen;
  for (const buffer_row& row : all_buffers)
    seen[row.which].resize((touched[row.which].*expected).size());
  for (const simulator::access& access : log) {
    const buffer which = nearest_buffer(placed, access);
    const std::ptrdiff_t first = offset_in(placed[which], access);
    if (first < 0 || static_cast<std::size_t>(first) + access.bytes > seen[which].size()) {
      return verb + " " + std::to_string(access.bytes) + " bytes at " + byte_of(first, which) +
             ", whose footprint ends at " + std::to_string(seen[which].size());
    }
    std::fill_n(seen[which].begin() + first, access.bytes, 1);
  }
  for (const buffer_row& row : all_buffers) {
    const byte_set& actual = seen[row.which];
    const byte_set& wanted = touched[row.which].*expected;
    if (actual == wanted) continue;
    const auto differs = std::mismatch(actual.begin(), actual.end(), wanted.begin()).first;
    return (*differs != 0 ? verb : "never " + verb) + " " +
           byte_of(differs - actual.begin(), row.which);
  }
  return "";
}

}  // namespace

std::string first_log_fault(const simulator::observation& seen, const per_buffer<byte_span>& placed,
                            const per_buffer<footprint>& touched) {
  if (!seen.fault.empty()) return seen.fault;
  std::string fault = compare_log(seen.reads, placed, touched, &footprint::read, "read");
  if (!fault.empty()) return fault;
  if (!seen.prefetches.empty()) {
    access_log named = seen.reads;
    named.insert(named.end(), seen.prefetches.begin(), seen.prefetches.end());
    fault = compare_log(named, placed, touched, &footprint::read, "prefetched");
    if (!fault.empty()) return fault;
  }
  return compare_log(seen.writes, placed, touched, &footprint::written, "wrote");
}

}  // namespace tilepack::test
