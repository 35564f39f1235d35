// Scalar definitions of packing and multiplying, to check results against. They generate no code,
// and trust the sizes of their buffers.
#pragma once

#include <cstdint>
#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>
#include <tilepack/gemm_descriptor.hpp>
#include <tilepack/transform.hpp>

namespace tilepack {
inline namespace v1 {
namespace reference {

/// The scalar definition of `transform::execute`: the same bytes, slowly.
/// Throws `error` if `desc` is invalid or has `at_run_time` fields, or a needed pointer is null.
TILEPACK_API void pack(const transform_desc& desc, const void* src, void* dst);

/// The same for a descriptor with `column_sums` in their own array, whose N sums it sets.
TILEPACK_API void pack(const transform_desc& desc, const void* src, void* dst,
                       std::int32_t* column_sums);

/// The general form, for any descriptor, shape and window. It also throws for an invalid shape or
/// window and, if `args.source_rows` is given, for an index out of range.
TILEPACK_API void pack(const transform_desc& desc, const transform_args& args);

/// The scalar definition of `gemm::execute` and `matmul::execute`. It sums floats in double
/// precision, and needs no scratch. Throws `error` for an invalid call or a null pointer.
TILEPACK_API void multiply(const gemm_desc& desc, const gemm_args& args);
TILEPACK_API void multiply(const matmul_desc& desc, const gemm_args& args);

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
