// oneDNN's two packers, in tilepack's terms.
#pragma once

#include <oneapi/dnnl/dnnl_types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tilepack/descriptor.hpp>

#include "tests/support/pack_case.hpp"

namespace tilepack::test {

using byte_vector = std::vector<std::uint8_t>;

// What ukernel::transform takes. It accepts s32 and e8m0 too, but scrambles them.
inline constexpr data_type onednn_types[] = {data_type::f32,    data_type::bf16, data_type::f16,
                                             data_type::s8,     data_type::u8,   data_type::f8_e4m3,
                                             data_type::f8_e5m2};
inline constexpr dim onednn_widths[] = {16, 32, 48, 64};

// A NaN in every float type, and -1 or 255 in the others.
inline constexpr std::uint8_t poison = 0xff;

dnnl_data_type_t onednn_type(data_type type);

// Panels of `width` columns, from a source with `gap` elements after each row.
transform_desc panel_desc(data_type type, source_order order, dim k, dim n, dim width, dim gap = 0);

// Seeded sources. Any bits at all; or only normal numbers, which survive a trip through f32.
byte_vector any_bits(const transform_desc& desc);
byte_vector normal_numbers(const transform_desc& desc);

// One panel by ukernel::transform, in a buffer of poison that is larger than it can write.
byte_vector onednn_transform(const transform_desc& desc, const byte_vector& src);

// A dense source by dnnl::reorder, to the blocked tag with the same panels, if it has the type.
std::optional<byte_vector> onednn_reorder(const transform_desc& desc, const byte_vector& src);

// The same to a given tag. Of `desc`, only the extents and the source count.
std::optional<byte_vector> onednn_reorder(const transform_desc& desc, const byte_vector& src,
                                          dnnl_format_tag_t tag);

}  // namespace tilepack::test
