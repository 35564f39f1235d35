// The element types of the safetensors format.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <tilepack/descriptor.hpp>

namespace tilepack::file {

struct dtype {
  std::string_view name;
  unsigned bits = 0;
  std::optional<data_type> holds;  ///< Empty if the library has no such type.

  bool operator==(const dtype&) const = default;

  /// Whether `pack` packs matrices of this type. F4 is copied: format 1 says so.
  bool packs() const { return holds && bits >= 8; }

  /// Whether `--type` applies. F8_E8M0 is an exponent, and the library only moves it.
  bool converts() const;

  /// F32, F16 or BF16, which hold real values without scales.
  bool is_wide_float() const { return converts() && bits > 8; }
};

/// The type that a header calls `name`, if there is one.
std::optional<dtype> find_dtype(std::string_view name);

/// The type that holds `type`. Throws `failure` if there is none.
dtype dtype_of(data_type type);

/// The official writer puts tensors of a higher rank first. Wider types never rank lower, BOOL
/// aside.
std::size_t dtype_rank(const dtype& type);

/// U8, which holds packed data.
inline constexpr dtype byte_dtype{"U8", 8, data_type::u8};

}  // namespace tilepack::file
