// Products by oneDNN's brgemm, of integers so small that every type and every sum holds them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/onednn/oracle.hpp"

namespace tilepack::test {

using product = std::vector<float>;

// A source for `desc` that holds the B of the products below.
byte_vector small_b(const transform_desc& desc);

// A fixed A times columns [`first`, `first` + `columns`) of B, by plain loops.
product expected_product(const transform_desc& desc, dim first, dim columns);

// The same A times a packed panel. Nothing if brgemm refuses: AMX wants whole groups of K.
std::optional<product> brgemm_product(const transform_desc& desc, const void* panel, dim columns);

// Why brgemm cannot multiply a packed B of this type here, or an empty string.
std::string brgemm_refusal(data_type type);

}  // namespace tilepack::test
