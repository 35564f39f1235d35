// The element types of the safetensors format.
#pragma once

#include <optional>
#include <string_view>
#include <tilepack/descriptor.hpp>

namespace tilepack::cli {

struct dtype {
  std::string_view name;
  unsigned bits = 0;
  std::optional<data_type> packs_as;  ///< Empty if tensors of this type are only copied.
};

/// The type that a header calls `name`, if there is one.
std::optional<dtype> find_dtype(std::string_view name);

/// U8, which holds packed data.
inline constexpr dtype byte_dtype{"U8", 8, data_type::u8};

}  // namespace tilepack::cli
