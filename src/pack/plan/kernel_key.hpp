// What a packing kernel knows of its buffers and stages: everything but extents and strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <tilepack/options.hpp>

#include "src/pack/validate.hpp"

namespace tilepack::packing {

// The buffers of a kernel, as indices. Those from `sums` on are its operands.
namespace role {
enum : std::size_t { source, destination, sums, scales, zero_points, indices, count };
}

template <class Each>
using for_each_role = std::array<Each, role::count>;

// Every buffer is a series of lines, one stride apart. A line holds a column, or a group of rows.
// It is not a cache line.
struct buffer_form {
  data_type type{};
  bool lines_are_columns = false;
  dim group = 1;            // the rows of a line, if lines are not columns
  dim step = 1;             // elements between neighbours along a line; 0 if they share a value
  bool lines_move = true;   // false if all lines are the same one
  dim gathered_rows = 0;    // if not 0, lines are gathered: line i is indices[i] / this
  bool in_nibbles = false;  // its addresses count nibbles, because a line may start in mid-byte
  bool high_nibble_first = false;

  int bits() const { return row_of(type).bits; }
  dim group_bits() const { return group * bits(); }

  // One vector move covers a line's neighbouring columns, with at most 32 bits of each.
  bool lies_across() const { return !lines_are_columns && step == group && group_bits() <= 32; }

  // The address units, which are bytes or nibbles, that `elements` cover.
  dim units(dim elements) const { return in_nibbles ? elements : elements * bits() / 8; }

  bool operator==(const buffer_form&) const = default;
};

struct kernel_key {
  isa target{};
  for_each_role<std::optional<buffer_form>> forms{};
  conversion converts{};
  std::int32_t sums_factor = 1;

  // Which side is plain decides the order of the loops.
  transform_kind kind{};

  // Its tiles pad a last group that K only begins. Otherwise those rows are a block of their own.
  bool completes_groups = false;

  // A band is the rows that share a column's scale and zero point. If this is not 0 it is their
  // number, and one block may hold many bands; otherwise blocks are cut wherever those change.
  dim band_rows = 0;

  // How often its tiles were made smaller, because the code of their tails came to too much.
  int times_shrunk = 0;

  // NOLINTBEGIN(bugprone-unchecked-optional-access): every key has these two
  const buffer_form& source() const { return *forms[role::source]; }
  const buffer_form& destination() const { return *forms[role::destination]; }
  // NOLINTEND(bugprone-unchecked-optional-access)

  bool has(std::size_t buffer) const { return forms.at(buffer).has_value(); }
  bool operator==(const kernel_key&) const = default;
};

// The usual widths are the panel widths that consumers read: 8, 16 and so on to 64. Wider panels
// hide the cost of a column loop by themselves.
inline constexpr dim usual_columns_multiple = 8;
inline constexpr dim most_usual_columns = 64;

// A kernel that takes its blocks with each call. It serves run-time shapes, windows and matrices
// too large to gain from constants. Many descriptors share each.
struct general_kernel {
  kernel_key key;
  dim usual_columns = 0;  // one usual width that is folded into its passes, or 0

  bool operator==(const general_kernel&) const = default;
};

kernel_key key_of(const valid_desc& valid, isa target);

// For blocks whose 4-bit lines all start on a byte.
kernel_key with_source_in_bytes(kernel_key key);

// The same buffers, seen from inside one group: there each column is a run of rows.
kernel_key within_group(kernel_key key);

}  // namespace tilepack::packing
