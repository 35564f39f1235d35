// What a conversion does to a tensor's values, and whether that is more than rounding.
#pragma once

#include <cstdint>
#include <span>
#include <tilepack/descriptor.hpp>

namespace tilepack::file {

struct loss {
  /// Of packing into `layout` values that came as `real`, and will be unpacked as that if it has
  /// scales. Throws `failure` for a value that is destroyed.
  static loss of(std::span<const float> before, std::span<const float> after,
                 const packed_layout& layout, data_type real);

  void add(double before, double after) {
    squared_values += before * before;
    squared_errors += (after - before) * (after - before);
  }
  loss& operator+=(const loss& more);
  double relative_error() const;

  /// For a whole tensor. Throws `failure` if a `layout` without scales lacks the range for it.
  void check(const packed_layout& layout) const;

  double squared_values = 0;
  double squared_errors = 0;
  std::uint64_t nonzero = 0;  ///< These two are counted only without scales.
  std::uint64_t zeroed = 0;
};

}  // namespace tilepack::file
