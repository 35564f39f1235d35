// The C API converts its constants by casting, which these checks make safe.
#pragma once

#include <tilepack/tilepack.h>

#include <tilepack/error.hpp>
#include <tilepack/gemm_descriptor.hpp>
#include <tilepack/transform.hpp>

namespace tilepack::c_api {

constexpr bool same_number(int c, auto cpp) { return c == static_cast<int>(cpp); }

static_assert(same_number(TILEPACK_AUTOMATIC, automatic));
static_assert(same_number(TILEPACK_AT_RUN_TIME, at_run_time));

static_assert(same_number(TILEPACK_INVALID_ARGUMENT, status::invalid_argument));
static_assert(same_number(TILEPACK_UNSUPPORTED, status::unsupported));
static_assert(same_number(TILEPACK_TOO_LARGE, status::too_large));
static_assert(same_number(TILEPACK_INVALID_BUFFER, status::invalid_buffer));
static_assert(same_number(TILEPACK_SYSTEM_FAILURE, status::system_failure));
static_assert(same_number(TILEPACK_WRONG_KERNEL, status::wrong_kernel));

static_assert(same_number(TILEPACK_AUTOMATIC, data_type::implied));
static_assert(same_number(TILEPACK_F32, data_type::f32));
static_assert(same_number(TILEPACK_F16, data_type::f16));
static_assert(same_number(TILEPACK_BF16, data_type::bf16));
static_assert(same_number(TILEPACK_F8_E4M3, data_type::f8_e4m3));
static_assert(same_number(TILEPACK_F8_E5M2, data_type::f8_e5m2));
static_assert(same_number(TILEPACK_S32, data_type::s32));
static_assert(same_number(TILEPACK_S8, data_type::s8));
static_assert(same_number(TILEPACK_U8, data_type::u8));
static_assert(same_number(TILEPACK_S4, data_type::s4));
static_assert(same_number(TILEPACK_U4, data_type::u4));
static_assert(same_number(TILEPACK_F4_E2M1, data_type::f4_e2m1));
static_assert(same_number(TILEPACK_F8_E8M0, data_type::f8_e8m0));

static_assert(same_number(TILEPACK_K_BY_N, source_order::k_by_n));
static_assert(same_number(TILEPACK_N_BY_K, source_order::n_by_k));

static_assert(same_number(TILEPACK_TAIL_UNTOUCHED, column_tail::untouched));
static_assert(same_number(TILEPACK_TAIL_ZERO_FILLED, column_tail::zero_filled));
static_assert(same_number(TILEPACK_TAIL_NARROWED, column_tail::narrowed));

static_assert(same_number(TILEPACK_NIBBLES_LOW_FIRST, nibble_order::low_first));
static_assert(same_number(TILEPACK_NIBBLES_HIGH_FIRST, nibble_order::high_first));

static_assert(same_number(TILEPACK_BLOCK_SHORTENED, block_tail::shortened));
static_assert(same_number(TILEPACK_BLOCK_FULL_STRIDE, block_tail::full_stride));

static_assert(same_number(TILEPACK_SUMS_OWN_ARRAY, sums_place::own_array));
static_assert(same_number(TILEPACK_SUMS_AFTER_EACH_PANEL, sums_place::after_each_panel));
static_assert(same_number(TILEPACK_SUMS_BEFORE_DATA, sums_place::before_data));

static_assert(same_number(TILEPACK_INDEX_NONE, index_type::none));
static_assert(same_number(TILEPACK_INDEX_S32, index_type::s32));
static_assert(same_number(TILEPACK_INDEX_S64, index_type::s64));

static_assert(same_number(TILEPACK_PACK, transform_kind::pack));
static_assert(same_number(TILEPACK_UNPACK, transform_kind::unpack));
static_assert(same_number(TILEPACK_CONVERT_PACKED, transform_kind::convert_packed));
static_assert(same_number(TILEPACK_LOOK_UP, transform_kind::look_up));

static_assert(same_number(TILEPACK_FORMAT_PLAIN, source_format::plain));
static_assert(same_number(TILEPACK_FORMAT_GGUF, source_format::gguf));
static_assert(same_number(TILEPACK_FORMAT_GPTQ, source_format::gptq));
static_assert(same_number(TILEPACK_FORMAT_GPTQ_V2, source_format::gptq_v2));
static_assert(same_number(TILEPACK_FORMAT_AWQ, source_format::awq));
static_assert(same_number(TILEPACK_FORMAT_COMPRESSED_TENSORS, source_format::compressed_tensors));

static_assert(same_number(TILEPACK_STORES_BY_SIZE, store_hint::by_size));
static_assert(same_number(TILEPACK_STORES_CACHED, store_hint::cached));
static_assert(same_number(TILEPACK_STORES_STREAMING, store_hint::streaming));

static_assert(same_number(TILEPACK_ABSENT, granularity::none));
static_assert(same_number(TILEPACK_PER_TENSOR, granularity::per_tensor));
static_assert(same_number(TILEPACK_PER_COLUMN, granularity::per_column));

static_assert(same_number(TILEPACK_BIAS_NONE, bias_type::none));
static_assert(same_number(TILEPACK_BIAS_S32, bias_type::s32));
static_assert(same_number(TILEPACK_BIAS_F32, bias_type::f32));
static_assert(same_number(TILEPACK_BIAS_BF16, bias_type::bf16));
static_assert(same_number(TILEPACK_BIAS_F16, bias_type::f16));

static_assert(same_number(TILEPACK_ACTIVATION_NONE, activation_function::none));
static_assert(same_number(TILEPACK_ACTIVATION_RELU, activation_function::relu));
static_assert(same_number(TILEPACK_ACTIVATION_SILU, activation_function::silu));
static_assert(same_number(TILEPACK_ACTIVATION_GELU_ERF, activation_function::gelu_erf));
static_assert(same_number(TILEPACK_ACTIVATION_GELU_TANH, activation_function::gelu_tanh));

static_assert(same_number(TILEPACK_SECOND_NONE, second_matrix::none));
static_assert(same_number(TILEPACK_SECOND_MULTIPLY, second_matrix::multiply));
static_assert(same_number(TILEPACK_SECOND_ADD, second_matrix::add));
static_assert(same_number(TILEPACK_SECOND_AS_C, second_elements::as_c));
static_assert(same_number(TILEPACK_SECOND_F32, second_elements::f32));
static_assert(same_number(TILEPACK_SECOND_BF16, second_elements::bf16));
static_assert(same_number(TILEPACK_SECOND_F16, second_elements::f16));

static_assert(same_number(TILEPACK_ISA_REFERENCE, isa::reference));
static_assert(same_number(TILEPACK_ISA_AVX2, isa::avx2));
static_assert(same_number(TILEPACK_ISA_AVX2_VNNI, isa::avx2_vnni));
static_assert(same_number(TILEPACK_ISA_AVX512, isa::avx512));
static_assert(same_number(TILEPACK_ISA_AVX512_VNNI, isa::avx512_vnni));
static_assert(same_number(TILEPACK_ISA_AVX512_BF16, isa::avx512_bf16));
static_assert(same_number(TILEPACK_ISA_AMX, isa::amx));
static_assert(same_number(TILEPACK_ISA_BEST, isa::best));

}  // namespace tilepack::c_api
