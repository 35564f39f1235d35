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
  dim runs() const { return step / group; }  // of interleaved columns

  // One vector move covers a line's neighbouring columns, with at most 32 bits of each.
  bool lies_across() const { return !lines_are_columns && step == group && group_bits() <= 32; }

  // The same with two or four words of each column, which fill a lane or half of one.
  bool has_wide_groups() const {
    return !lines_are_columns && step == group && (group_bits() == 64 || group_bits() == 128);
  }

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

  // AMD's cores shuffle on several ports, so there a tile takes fewer loads and more shuffles.
  // Intel's have one port for 512 bits.
  bool shuffles_are_cheap = false;

  // NOLINTBEGIN(bugprone-unchecked-optional-access): every key has these two
  const buffer_form& source() const { return *forms[role::source]; }
  const buffer_form& destination() const { return *forms[role::destination]; }
  // NOLINTEND(bugprone-unchecked-optional-access)

  const buffer_form& plain() const {
    return kind == transform_kind::unpack ? destination() : source();
  }
  std::size_t packed_role() const {
    return kind == transform_kind::unpack ? role::source : role::destination;
  }
  const buffer_form& packed() const {
    return kind == transform_kind::unpack ? source() : destination();
  }
  bool has(std::size_t buffer) const { return forms.at(buffer).has_value(); }
  bool operator==(const kernel_key&) const = default;
};

// Wider panels hide the cost of a column loop by themselves.
inline constexpr dim most_folded_columns = 64;

// A kernel that takes its blocks with each call. It serves run-time shapes, windows and matrices
// too large to gain from constants. Many descriptors share each.
struct general_kernel {
  kernel_key key;
  dim width = 0;                // of the panels that its routes for whole tiles take, or 0 for any
  bool is_wide = false;         // its panels may have more than `most_folded_columns`
  bool rows_may_alias = false;  // and rows that share a few sets of a cache

  // Their tiles take interleaved columns side by side on the stack, and each row is permuted.
  bool orders_columns() const { return width != 0 && key.packed().runs() > 1; }

  bool operator==(const general_kernel&) const = default;
};

kernel_key key_of(const valid_desc& valid, isa target);

// The key as the routes for whole tiles see it. Their 4-bit lines all start on a byte.
kernel_key for_whole_tiles(const general_kernel& kernel);

// The same buffers, seen from inside one group: there each column is a run of rows.
kernel_key within_group(kernel_key key);

}  // namespace tilepack::packing
