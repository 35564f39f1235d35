// What `--desc` names: a transform, or with `m` a product. A product's B is written as a
// transform's side: `dst.` fields if it is packed, or `src.` fields with `plain_b=true`.
#pragma once

#include <string>
#include <tilepack/tilepack.hpp>
#include <variant>

namespace tilepack::cli {

using any_desc = std::variant<transform_desc, gemm_desc, matmul_desc>;

/// Throws `failure` or `error` for text that it cannot read. The descriptor is not validated.
any_desc parse_any_desc(const std::string& text);

/// The inverse of that.
std::string text_of(const any_desc& desc);

/// The object of each kind of descriptor.
inline transform create(const transform_desc& desc, const options& opts) {
  return transform(desc, opts);
}
inline gemm create(const gemm_desc& desc, const options& opts) { return gemm(desc, opts); }
inline matmul create(const matmul_desc& desc, const options& opts) { return matmul(desc, opts); }

}  // namespace tilepack::cli
