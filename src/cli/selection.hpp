// Which tensors are packed.
#pragma once

#include <set>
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
/// An exclusion may be meant for another shard, so it is held against `model_tensors`.
void check_patterns(const selection& patterns, const std::vector<tensor_entry>& tensors,
                    const std::set<std::string>& model_tensors);

/// Whether `tensor` can be packed, is included, and is not excluded.
bool is_selected(const selection& patterns, const tensor_entry& tensor);

bool is_excluded(const selection& patterns, const std::string& name);

/// Whether an `--include` spells out `name`, with no wildcard.
bool is_included_by_name(const selection& patterns, const std::string& name);

}  // namespace tilepack::cli
