// `options::verify`: runs kernels on made-up data, and throws `status::wrong_kernel` if a byte in
// or beside the destination or the column sums is not what the reference leaves there. A read past
// the end of an input faults.
#pragma once

#include "src/pack/prepared_transform.hpp"

namespace tilepack::packing {

// On small matrices that take each of its routes and tails, since it has no shape of its own.
void check_general_kernel(const prepared_transform& prepared);

// Each kernel of a descriptor on the matrix that it names, whole and in windows. Without a
// specialised kernel, it does nothing if a field is `at_run_time` or a buffer has more than 1 GiB.
void check_own_matrix(const prepared_transform& prepared);

// In place of both, for a layout with scales: on its own matrix, or else on a small one.
void check_scaled_kernel(const prepared_transform& prepared);

}  // namespace tilepack::packing
