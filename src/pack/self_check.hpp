// `options::verify`: runs a new kernel on made-up data, and throws `status::wrong_kernel` if a byte
// in or beside the destination or the column sums is not what the reference leaves there.
#pragma once

#include "src/pack/prepared_transform.hpp"

namespace tilepack::packing {

// On the matrix that it was made for.
void check_specialised_kernel(const prepared_transform& prepared);

// On small matrices that take each of its routes and tails, since it has no shape of its own.
void check_general_kernel(const prepared_transform& prepared);

}  // namespace tilepack::packing
