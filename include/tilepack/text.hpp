// Names and descriptors as text.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>
#include <tilepack/options.hpp>

namespace tilepack {
inline namespace v1 {

/// The enumerator's name, or its number if it is outside the enum.
TILEPACK_API std::string to_string(data_type type);
TILEPACK_API std::string to_string(source_order order);
TILEPACK_API std::string to_string(source_format format);
TILEPACK_API std::string to_string(column_tail tail);
TILEPACK_API std::string to_string(nibble_order order);
TILEPACK_API std::string to_string(block_tail tail);
TILEPACK_API std::string to_string(sums_place place);
TILEPACK_API std::string to_string(index_type type);
TILEPACK_API std::string to_string(transform_kind kind);
TILEPACK_API std::string to_string(isa level);

/// One line of `field=value` pairs, such as `k=4 n=4 src.type=bf16 ...`.
/// The fields after `src.ld` and `dst.tail` are there only if they differ from their defaults.
/// Scales are `scales.type=f32 scales.k=32 ...`, and zero points and `dst.scales` likewise.
TILEPACK_API std::string to_string(const transform_desc& desc);

/// The enumerator with this name or a usual spelling of it, such as `bfloat16`, `int8` or
/// `AVX-512`. Letter case is ignored, and a hyphen or space counts as an underscore. Throws
/// `error`, listing the valid names.
TILEPACK_API data_type parse_data_type(std::string_view name);
TILEPACK_API source_order parse_source_order(std::string_view name);
TILEPACK_API column_tail parse_column_tail(std::string_view name);
TILEPACK_API block_tail parse_block_tail(std::string_view name);
TILEPACK_API isa parse_isa(std::string_view name);

/// The inverse of `to_string`. Pairs may come in any order. `k`, `n` and `src.type` are required,
/// `dst.type` defaults to `src.type`, `dst.sums_at` to `sums_at`, and the rest to the structs'
/// defaults. Names are read as above, and `auto` as `automatic`. Throws `error` for text that it
/// cannot read; the descriptor itself is not validated.
TILEPACK_API transform_desc parse_transform_desc(std::string_view text);

/// Prints what `to_string` gives.
TILEPACK_API std::ostream& operator<<(std::ostream& out, data_type type);
TILEPACK_API std::ostream& operator<<(std::ostream& out, source_order order);
TILEPACK_API std::ostream& operator<<(std::ostream& out, column_tail tail);
TILEPACK_API std::ostream& operator<<(std::ostream& out, isa level);
TILEPACK_API std::ostream& operator<<(std::ostream& out, const transform_desc& desc);

}  // namespace v1
}  // namespace tilepack
