// Which tensors the user wants packed.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "src/file/safetensors.hpp"

namespace tilepack::file {

/// Shell patterns over whole tensor names.
struct selection {
  std::vector<std::string> include;  ///< Empty: all weights.
  std::vector<std::string> exclude;

  bool includes(const std::string& name) const;
  bool excludes(const std::string& name) const;
  /// Whether an `--include` spells out `name`, with no wildcard.
  bool spells_out(const std::string& name) const;

  /// Throws `failure` for a pattern that can have no effect, since it is most likely a typing
  /// error. The names are the whole model's, and `packable` has all that are not known not to be.
  void check(const std::set<std::string>& names, const std::set<std::string>& packable) const;
};

/// Whether it is 2-D or 3-D, is not empty, and has a type that is packed.
bool can_pack(const tensor_entry& tensor);

}  // namespace tilepack::file
