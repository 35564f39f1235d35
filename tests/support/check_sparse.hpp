// Checks calls whose few elements lie too far apart for the other checks to fill their buffers.
// Each element is placed by the manual's formulas, and the result is held against the reference's
// for a small, dense copy. So nothing that is expected comes from the library's large offsets.
#pragma once

#include "tests/support/pack_case.hpp"
#include "tests/support/product_case.hpp"
#include "tests/support/sparse_verdict.hpp"

namespace tilepack::test {

// Gathered rows are spread over all of `source_rows`. Unpacking must keep the type.
sparse_verdict check_sparse(const pack_case& call, isa level);

// For one term, with any stage but a `fixed_point` for each column.
sparse_verdict check_sparse(const product_case& call, isa ceiling);

}  // namespace tilepack::test
