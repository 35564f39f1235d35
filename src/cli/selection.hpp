// Which tensors are packed.
#pragma once

#include <string>
#include <vector>

#include "src/cli/safetensors.hpp"

namespace tilepack::cli {

/// Shell patterns over whole tensor names.
struct selection {
  std::vector<std::string> include;  ///< Empty: every tensor.
  std::vector<std::string> exclude;
};

/// Throws `failure` for a pattern that can have no effect, since it is most likely a typing error.
void check_patterns(const selection& patterns, const std::vector<tensor_entry>& tensors);

/// Whether `tensor` can be packed, is included, and is not excluded.
bool is_selected(const selection& patterns, const tensor_entry& tensor);

}  // namespace tilepack::cli
