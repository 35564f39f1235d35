// Descriptors for the packed layouts of inference engines.
#pragma once

#include <string_view>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>

namespace tilepack {
inline namespace v1 {

/// Each function returns a plain descriptor, to which the caller may add a `src.ld`, a conversion
/// or a gather. It throws `error` for a type or shape that the engine does not pack. Any extent may
/// be `at_run_time`; keeping it to the multiple that the engine asks for is then up to the caller.
namespace presets {

/// What `dnnl::reorder` makes of K x N weights for a `tag` of the form BA16a{16,32,48,64}b{,2a,4a},
/// such as "BA16a64b4a". `type` is f32, bf16, f16, f8_e4m3, f8_e5m2, s8 or u8, with any tag.
TILEPACK_API transform_desc onednn_weights(std::string_view tag, data_type type, dim k, dim n,
                                           source_order order = source_order::k_by_n);

/// One head's keys in PyTorch's CPU flash attention, from `tokens` rows of `head_size` bf16 or f16
/// values that are `token_stride` apart. A token is a column, and `kv_split` of them are a panel.
TILEPACK_API transform_desc pytorch_attention_keys(data_type type, dim tokens, dim head_size,
                                                   dim token_stride = automatic,
                                                   dim kv_split = 512);

/// The same head's values. A token is a row of the one panel, so any even KV split gives these
/// bytes.
TILEPACK_API transform_desc pytorch_attention_values(data_type type, dim tokens, dim head_size,
                                                     dim token_stride = automatic);

/// SGLang's CPU weights, from `n` rows of `k` bf16, f16, f8_e4m3 or s8 values. `k` is a multiple of
/// 32 and `n` of 16, or of 32 for s8, whose panels are each followed by 128 times their column
/// sums.
TILEPACK_API transform_desc sglang_weights(data_type type, dim k, dim n);

/// One head's keys in one block of vLLM's AMX cache, in bf16, f8_e4m3 or f8_e5m2. Both extents are
/// multiples of 32. A token is a column: store one with a window and `plain_is_window`.
TILEPACK_API transform_desc vllm_amx_keys(data_type type, dim block_size, dim head_size);

/// The same block's values. A token is a row, and storing it keeps the other half of its pair.
TILEPACK_API transform_desc vllm_amx_values(data_type type, dim block_size, dim head_size);

/// What ONNX Runtime's `MlasGemmPackB` makes of `k` rows of `n` s8 values on a CPU with AMX:
/// the column sums, then the data. It gives u8 weights to another kernel, so those are refused.
TILEPACK_API transform_desc mlas_amx_weights(data_type type, dim k, dim n);

/// The kernel that FBGEMM picks for a CPU. Its "ymm" variants pack as their namesakes do.
enum class fbgemm_kernel { avx2, avx512, avx512_vnni };

/// FBGEMM's `PackBMatrix` of s8 weights for 32-bit accumulation; `n_by_k` is its `Transpose`.
/// The size of its buffer is `transform::padded_bytes`.
TILEPACK_API transform_desc fbgemm_weights(fbgemm_kernel kernel, dim k, dim n,
                                           source_order order = source_order::k_by_n);

/// OpenCV's swizzled convolution weights, from `filters` rows of `filter_size` (channels x height x
/// width) f32 or f16 values. `swizzle_factor` is 8 or 16.
TILEPACK_API transform_desc opencv_swizzled_weights(data_type type, dim filters, dim filter_size,
                                                    dim swizzle_factor);

/// The fields of Arm Compute Library's `GEMMRHSMatrixInfo` that decide the layout.
struct acl_rhs_info {
  dim n0 = 0;               ///< Columns in a block: 1, 2, 3, 4, 8 or 16.
  dim k0 = 0;               ///< Rows in a block: 2, 4, 8 or 16, or 1 without `transpose`.
  dim h0 = 0;               ///< Blocks side by side: 1 or more, and at most 1024 with both flags.
  bool transpose = false;   ///< Each block is stored column by column.
  bool interleave = false;  ///< The blocks of a panel take turns. At least one flag is set.
};

/// Arm Compute Library's reshaped right-hand side, from `k` rows of `n` values of 8 bits or more.
TILEPACK_API transform_desc acl_reshaped_rhs(data_type type, dim k, dim n,
                                             const acl_rhs_info& info);

// The rest read weights that are already quantized, and keep every value. The result has the panels
// of `panels`, such as `gemm::preferred_layout` gives, and the element type and scales of the
// source. `scales` is the source's group size and scale type, and says whether it has zero points.

/// `n` rows of GGUF blocks. `type` is s4 for Q4_0, s8 for Q8_0 and f4_e2m1 for MXFP4.
TILEPACK_API transform_desc gguf_weights(data_type type, dim k, dim n, const packed_layout& panels);

/// ONNX Runtime's `MatMulNBits` of 4 or 8 bits. A call takes its inputs B, scales and, packed in
/// bytes, zero_points. `k` cannot be `at_run_time`.
TILEPACK_API transform_desc matmul_nbits_weights(int bits, dim k, dim n, const group_scales& scales,
                                                 const packed_layout& panels);

/// GPTQ of 4 or 8 bits. A call takes `qweight`, `scales`, `qzeros`, and as its indices `g_idx`, and
/// refuses act-order. For the checkpoint format "gptq_v2", change `src.format`.
TILEPACK_API transform_desc gptq_weights(int bits, dim k, dim n, const group_scales& scales,
                                         const packed_layout& panels);

/// AWQ in its "gemm" version. A call takes `qweight`, `scales` and `qzeros`.
TILEPACK_API transform_desc awq_weights(dim k, dim n, const group_scales& scales,
                                        const packed_layout& panels);

/// compressed-tensors' "pack-quantized" of 4 or 8 bits, without a `weight_g_idx`. A call takes
/// `weight_packed`, `weight_scale` and perhaps `weight_zero_point`.
TILEPACK_API transform_desc compressed_tensors_weights(int bits, dim k, dim n,
                                                       const group_scales& scales,
                                                       const packed_layout& panels);

/// `n` rows of f8_e4m3 with a scale for each square of `scales.k`, which is usually 128.
TILEPACK_API transform_desc fp8_block_weights(dim k, dim n, const group_scales& scales,
                                              const packed_layout& panels);

}  // namespace presets
}  // namespace v1
}  // namespace tilepack
