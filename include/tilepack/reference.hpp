#pragma once

#include <tilepack/descriptor.hpp>
#include <tilepack/export.hpp>

namespace tilepack {
inline namespace v1 {
namespace reference {

/// The scalar definition of `transform::execute`: the same bytes, slowly.
/// Throws `error` if `desc` is invalid or has `at_run_time` fields, or a needed pointer is null.
TILEPACK_API void pack(const transform_desc& desc, const void* src, void* dst);

}  // namespace reference
}  // namespace v1
}  // namespace tilepack
