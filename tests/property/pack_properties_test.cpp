// What holds for every valid call.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "tests/property/for_all_cases.hpp"
#include "tests/property/roomy_call.hpp"
#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/footprint.hpp"

namespace tilepack::test {
namespace {

using access_log = std::vector<simulator::access>;

// With exactly the sizes that the queries give.
std::optional<simulator::observation> pack(const roomy_call& call, isa level) {
  RC_ASSERT(call.packer.selected_isa() == level);
  auto seen =
      call.execute(call.packer.source_bytes(call.args), call.packer.required_bytes(call.args));
  if (seen) RC_ASSERT(seen->fault == std::string());
  return seen;
}

void assert_same(roomy_buffer& actual, roomy_buffer& expected) {
  const auto [is, should_be] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  if (is == actual.end()) return;
  RC_FAIL("byte " + std::to_string(is - actual.data()) + " is " + std::to_string(*is) + ", not " +
          std::to_string(*should_be));
}

bool holds(const byte_set& bytes, std::ptrdiff_t offset) {
  return offset >= 0 && offset < std::ssize(bytes) && bytes.begin()[offset] != 0;
}

// The bytes of `buffer` that are not stale must be exactly `expected`.
void assert_marked(roomy_buffer& buffer, const byte_set& expected, const std::string& verb) {
  for (const std::uint8_t& byte : buffer) {
    const std::ptrdiff_t offset = &byte - buffer.data();
    const bool marked = byte != stale;
    if (marked == holds(expected, offset)) continue;
    RC_FAIL((marked ? verb : "never " + verb) + " byte " + std::to_string(offset));
  }
}

// Overwrites `buffer` with a map of the log.
void assert_logged(const access_log& log, roomy_buffer& buffer, const byte_set& expected,
                   const std::string& verb) {
  std::fill(buffer.begin(), buffer.end(), stale);
  for (const simulator::access& access : log) {
    if (access.address < reinterpret_cast<std::uintptr_t>(buffer.begin()) ||
        access.address + access.bytes > reinterpret_cast<std::uintptr_t>(buffer.end())) {
      RC_FAIL(verb + " far outside the buffer");
    }
    std::fill_n(reinterpret_cast<std::uint8_t*>(access.address), access.bytes, 0);
  }
  assert_marked(buffer, expected, verb);
}

bool refuses_buffers(const roomy_call& call, std::size_t src_bytes, std::size_t dst_bytes) try {
  call.execute(src_bytes, dst_bytes);
  return false;
} catch (const error& refusal) {
  return refusal.status() == status::invalid_buffer;
}

// Which window to cut in two, whether between rows, and where. The numbers wrap, so that any cuts
// suit any matrix and the two shrink apart.
using cut = std::tuple<std::uint8_t, bool, std::uint8_t>;

std::vector<matrix_window> cut_into_windows(const transform_desc& desc,
                                            const std::vector<cut>& cuts) {
  const dim g = resolve(desc).k_group;
  std::vector<matrix_window> windows{{0, desc.k, 0, desc.n}};
  for (const auto& [which, between_rows, where] : cuts) {
    matrix_window& first = windows[which % windows.size()];
    matrix_window second = first;
    if (between_rows) {
      const dim groups = (first.k_end - first.k_begin + g - 1) / g;
      first.k_end = std::min(first.k_end, first.k_begin + where % (groups + 1) * g);
      second.k_begin = first.k_end;
    } else {
      first.n_end = first.n_begin + where % (first.n_end - first.n_begin + 1);
      second.n_begin = first.n_end;
    }
    windows.push_back(second);
  }
  return windows;
}

TILEPACK_EACH_ISA(AnyCall);

TEST_P(AnyCall, EqualsTheReference) {
  for_all_cases([](const pack_case& given) {
    roomy_call tested(given, GetParam());
    pack(tested, GetParam());

    roomy_buffer expected(transform::required_bytes(given.desc), given.misalignment_bytes);
    reference::pack(given.desc, tested.args.src, expected.data());
    if (given.window) {
      const byte_set written = footprint_of(given.desc, *given.window).written;
      for (std::uint8_t& byte : expected) {
        if (!holds(written, &byte - expected.data())) byte = stale;
      }
    }
    assert_same(tested.dst, expected);
  });
}

TEST_P(AnyCall, TouchesExactlyItsFootprint) {
  for_all_cases([](const pack_case& given) {
    roomy_call tested(given, GetParam());
    const footprint expected = footprint_of(given.desc, tested.args.window);
    RC_ASSERT(tested.packer.source_bytes(tested.args) == expected.read.size());
    RC_ASSERT(tested.packer.required_bytes(tested.args) == expected.written.size());

    const auto seen = pack(tested, GetParam());
    assert_marked(tested.dst, expected.written, "changed");
    if (!seen) return;
    assert_logged(seen->reads, tested.src, expected.read, "read");
    assert_logged(seen->writes, tested.dst, expected.written, "wrote");
  });
}

// On the CPU, only a guard page shows a stray read.
TEST_P(AnyCall, FitsBetweenGuardPages) {
  for_all_cases([](const pack_case& given) {
    const std::string fault = first_fault(given, GetParam());
    if (!fault.empty()) RC_FAIL(fault);
  });
}

TEST_P(AnyCall, RefusesABufferOneByteShortAndWritesNothing) {
  for_all_cases([](const pack_case& given) {
    roomy_call tested(given, GetParam());
    // Not the queries' sizes, which the check would agree with even if they were wrong.
    const footprint needed = footprint_of(given.desc, tested.args.window);
    RC_PRE(!needed.written.empty());
    RC_ASSERT(refuses_buffers(tested, needed.read.size(), needed.written.size() - 1));
    RC_ASSERT(refuses_buffers(tested, needed.read.size() - 1, needed.written.size()));
    assert_marked(tested.dst, {}, "changed");
    RC_ASSERT_FALSE(refuses_buffers(tested, needed.read.size(), needed.written.size()));
  });
}

TEST_P(AnyCall, InWindowsOfAnyOrderEqualsTheWhole) {
  for_all_cases([](pack_case given, const std::vector<cut>& cuts, std::uint32_t order_seed) {
    given.window.reset();
    roomy_call whole(given, GetParam());
    pack(whole, GetParam());

    std::vector<matrix_window> windows = cut_into_windows(given.desc, cuts);
    std::shuffle(windows.begin(), windows.end(), std::mt19937(order_seed));
    given.window.emplace();
    roomy_call pieces(given, GetParam());
    for (const matrix_window& window : windows) {
      pieces.args.window = window;
      pack(pieces, GetParam());
    }
    assert_same(pieces.dst, whole.dst);
  });
}

}  // namespace
}  // namespace tilepack::test
