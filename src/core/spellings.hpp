// What other libraries and manuals call the values in names.hpp. They are read, and never printed.
#pragma once

#include <array>

#include "src/core/names.hpp"

namespace tilepack {

// Only names for the very same format: `float8_e4m3` has infinities, and the `fnuz` types another
// bias. A bare `fp8` or `int` could be one of several.
inline constexpr auto data_type_spellings = std::to_array<name_row<data_type>>({
    {data_type::f32, "float32"},
    {data_type::f32, "fp32"},
    {data_type::f32, "float"},
    {data_type::f16, "float16"},
    {data_type::f16, "fp16"},
    {data_type::f16, "half"},
    {data_type::bf16, "bfloat16"},
    {data_type::f8_e4m3, "float8_e4m3fn"},
    {data_type::f8_e4m3, "f8_e4m3fn"},
    {data_type::f8_e4m3, "fp8_e4m3fn"},
    {data_type::f8_e4m3, "fp8_e4m3"},
    {data_type::f8_e4m3, "e4m3fn"},
    {data_type::f8_e4m3, "e4m3"},
    {data_type::f8_e5m2, "float8_e5m2"},
    {data_type::f8_e5m2, "fp8_e5m2"},
    {data_type::f8_e5m2, "e5m2"},
    {data_type::s32, "int32"},
    {data_type::s32, "i32"},
    {data_type::s8, "int8"},
    {data_type::s8, "i8"},
    {data_type::u8, "uint8"},
    {data_type::s4, "int4"},
    {data_type::s4, "i4"},
    {data_type::u4, "uint4"},
    {data_type::f4_e2m1, "float4_e2m1fn"},
    {data_type::f4_e2m1, "fp4_e2m1"},
    {data_type::f4_e2m1, "e2m1"},
    {data_type::f8_e8m0, "float8_e8m0fnu"},
    {data_type::f8_e8m0, "fp8_e8m0"},
    {data_type::f8_e8m0, "e8m0"},
});

inline constexpr auto index_type_spellings = std::to_array<name_row<index_type>>({
    {index_type::s32, "int32"},
    {index_type::s32, "i32"},
    {index_type::s64, "int64"},
    {index_type::s64, "i64"},
});

inline constexpr auto isa_spellings = std::to_array<name_row<isa>>({
    {isa::reference, "scalar"},
    {isa::avx2, "avx_2"},
    {isa::avx2_vnni, "avx_vnni"},
    {isa::avx2_vnni, "avxvnni"},
    {isa::avx512, "avx_512"},
    {isa::avx512, "avx512_core"},
    {isa::avx512_vnni, "avx_512_vnni"},
    {isa::avx512_vnni, "avx512vnni"},
    {isa::avx512_vnni, "avx512_core_vnni"},
    {isa::avx512_bf16, "avx_512_bf16"},
    {isa::avx512_bf16, "avx512bf16"},
    // Not oneDNN's avx512_core_bf16, which lacks the VBMI that this level adds.
    {isa::amx, "avx512_core_amx"},
    {isa::best, "auto"},
    {isa::best, "automatic"},
});

}  // namespace tilepack
