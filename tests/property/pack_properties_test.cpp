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
#include "tests/support/access_log.hpp"
#include "tests/support/check_pack.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/footprint.hpp"

namespace tilepack::test {
namespace {

// With exactly the sizes that the query gives.
std::optional<simulator::observation> pack(const roomy_call& call, isa level) {
  RC_ASSERT(call.packer.selected_isa() == level);
  auto seen = call.execute(call.packer.buffer_bytes(call.args));
  if (seen) RC_ASSERT(seen->fault == std::string());
  return seen;
}

void assert_same(roomy_call& actual, roomy_call& expected) {
  for (const buffer_row& row : all_buffers) {
    roomy_buffer& room = actual.rooms[row.which];
    const auto [is, should_be] =
        std::mismatch(room.begin(), room.end(), expected.rooms[row.which].begin());
    if (is == room.end()) continue;
    RC_FAIL(byte_of(is - room.data(), row.which) + " is " + std::to_string(*is) + ", not " +
            std::to_string(*should_be));
  }
}

// Undoes what the call was meant to write, so that only stray writes remain.
void restore_footprint(roomy_call& call) {
  for (const buffer which : {dst_buffer, sums_buffer}) {
    for (const byte_set* bytes : {&call.touched[which].written, &call.touched[which].cleared}) {
      for (std::size_t i = 0; i < bytes->size(); ++i) {
        if ((*bytes)[i] != 0) call.placed[which][i] = stale;
      }
    }
  }
}

bool refuses_buffers(const roomy_call& call, const transform_bytes& sizes) try {
  call.execute(sizes);
  return false;
} catch (const error& refusal) {
  return refusal.status() == status::invalid_buffer;
}

// Which window to cut in two, whether between rows, and where. The numbers wrap, so that any cuts
// suit any matrix and the two shrink apart.
using cut = std::tuple<std::uint8_t, bool, std::uint8_t>;

std::vector<matrix_window> cut_into_windows(const transform_desc& desc,
                                            const std::vector<cut>& cuts) {
  const window_steps step = window_steps_of(desc);
  std::vector<matrix_window> windows{{0, desc.k, 0, desc.n}};
  for (const auto& [which, between_rows, where] : cuts) {
    matrix_window& first = windows[which % windows.size()];
    matrix_window second = first;
    if (between_rows) {
      first.k_end = first.k_begin + where % (first.k_end - first.k_begin + 1) / step.k * step.k;
      second.k_begin = first.k_end;
    } else {
      first.n_end = first.n_begin + where % (first.n_end - first.n_begin + 1) / step.n * step.n;
      second.n_begin = first.n_end;
    }
    windows.push_back(second);
  }
  return windows;
}

// A window from row 0 starts its columns' sums afresh, even if it has no rows.
void put_sums_first(std::vector<matrix_window>& windows) {
  const auto adding = std::partition(windows.begin(), windows.end(),
                                     [](const matrix_window& one) { return one.k_begin == 0; });
  std::partition(windows.begin(), adding, [](const matrix_window& one) { return one.k_end == 0; });
}

TILEPACK_EACH_ISA(AnyCall);

TEST_P(AnyCall, EqualsTheReference) {
  for_all_cases([](const pack_case& given) {
    roomy_call tested(given, GetParam());
    pack(tested, GetParam());
    roomy_call expected(given, GetParam());
    reference::pack(given.desc_to_create(), expected.args);
    assert_same(tested, expected);
  });
}

TEST_P(AnyCall, TouchesExactlyItsFootprint) {
  for_all_cases([](const pack_case& given) {
    roomy_call tested(given, GetParam());
    const transform_bytes sizes = tested.packer.buffer_bytes(tested.args);
    for (const buffer_row& row : all_buffers)
      RC_ASSERT((sizes.*row.size) == tested.touched[row.which].bytes);

    if (const auto seen = pack(tested, GetParam())) {
      const std::string fault = first_log_fault(*seen, tested.placed, tested.touched);
      if (!fault.empty()) RC_FAIL(fault);
    }
    restore_footprint(tested);
    roomy_call untouched(given, GetParam());
    assert_same(tested, untouched);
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
    // Not the query's sizes, which the check would agree with even if they were wrong.
    transform_bytes needed;
    for (const buffer_row& row : all_buffers) needed.*row.size = tested.touched[row.which].bytes;
    RC_PRE(needed.dst != 0U);
    for (const buffer_row& row : all_buffers) {
      if (needed.*row.size == 0) continue;
      transform_bytes one_short = needed;
      --(one_short.*row.size);
      if (!refuses_buffers(tested, one_short)) RC_FAIL(std::string("took a short ") + row.name);
    }
    roomy_call untouched(given, GetParam());
    assert_same(tested, untouched);
    RC_ASSERT_FALSE(refuses_buffers(tested, needed));
  });
}

TEST_P(AnyCall, InWindowsOfAnyOrderEqualsTheWhole) {
  for_all_cases([](pack_case given, const std::vector<cut>& cuts, std::uint32_t order_seed) {
    given.window.reset();
    given.plain_is_window = false;
    roomy_call whole(given, GetParam());
    pack(whole, GetParam());

    std::vector<matrix_window> windows = cut_into_windows(given.desc, cuts);
    std::shuffle(windows.begin(), windows.end(), std::mt19937(order_seed));
    if (given.desc.column_sums) put_sums_first(windows);
    given.window.emplace();
    roomy_call pieces(given, GetParam());
    for (const matrix_window& window : windows) {
      pieces.args.window = window;
      pack(pieces, GetParam());
    }
    assert_same(pieces, whole);
  });
}

}  // namespace
}  // namespace tilepack::test
