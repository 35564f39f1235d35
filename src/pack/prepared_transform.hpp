// All that equal transforms share: what the cache holds for a descriptor.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/cache/kernel_cache.hpp"
#include "src/cache/settings.hpp"
#include "src/pack/plan/quick_cut.hpp"

namespace tilepack::packing {

// A general kernel, which every descriptor of its key shares.
struct shared_kernel : cache_entry {
  static constexpr entry_kind kind = entry_kind::general;

  general_kernel asked;   // the key
  general_kernel fitted;  // with tiles small enough for its code
  routing routes{};
  jit::executable_code code;
  mutable bool verified = false;  // guarded by the turn to generate

  bool matches(const general_kernel& key) const { return asked == key; }
};

struct transform_key {
  const transform_desc& desc;
  settings chosen;
};

struct two_sizes {
  std::size_t src;
  std::size_t dst;
};

struct prepared_transform : cache_entry {
  static constexpr entry_kind kind = entry_kind::transform;

  valid_desc valid{};
  settings chosen{};
  std::optional<two_sizes> sizes;  // if a source and a destination are all that it needs
  std::optional<quick_cut> quick;
  jit::executable_code specialised_code;           // null if the general kernel does it all
  jit::pack_kernel whole_matrix_kernel = nullptr;  // that one, or else the general one
  std::unique_ptr<const std::string> refusal;      // why the reference runs in their place

  // Not for isa::reference.
  const shared_kernel& general() const { return static_cast<const shared_kernel&>(*shared); }

  bool matches(const transform_key& key) const {
    return chosen == key.chosen && valid.desc == key.desc;
  }
};

inline jit::pack_kernel entry_of(const jit::executable_code& code) {
  return reinterpret_cast<jit::pack_kernel>(const_cast<void*>(code.get()));
}

}  // namespace tilepack::packing
