// What a tensor of a model is, going by its name, its shape and the config.
#pragma once

#include <cstdint>
#include <string>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/file/write/model_config.hpp"

namespace tilepack::file {

enum class tensor_role {
  weights,  ///< A matrix that is multiplied, or 3-D experts.
  table,    ///< An embedding, whose rows are looked up.
  other,    ///< Such as a bias or a convolution's kernel.
};

/// For a 2-D or 3-D tensor.
tensor_role role_of(const std::string& name, const std::vector<std::uint64_t>& shape);
source_order order_of(const std::string& name, const std::vector<std::uint64_t>& shape,
                      const model_config& config);

}  // namespace tilepack::file
