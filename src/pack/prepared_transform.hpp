// All that equal transforms share: what the cache holds for a descriptor.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "jit/memory/executable_code.hpp"
#include "jit/pack/generator.hpp"
#include "src/cache/kernel_cache.hpp"
#include "src/cache/settings.hpp"
#include "src/pack/call.hpp"
#include "src/pack/prepared_call.hpp"
#include "src/pack/quantize_call.hpp"

namespace tilepack::packing {

// A general kernel, which every descriptor of its key shares.
struct shared_kernel : cache_entry {
  static constexpr entry_kind kind = entry_kind::general;

  general_kernel general;
  routing routes{};
  jit::executable_code code;
  mutable bool verified = false;  // guarded by the turn to generate

  bool matches(const general_kernel& key) const { return general == key; }
};

// The kernel that finds scales, likewise.
struct shared_quantizer : cache_entry {
  static constexpr entry_kind kind = entry_kind::quantizer;

  quantizer_key key{};
  jit::executable_code code;

  bool matches(const quantizer_key& asked) const { return key == asked; }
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
  std::optional<prepared_call> call;
  std::unique_ptr<const packing::call> whole;      // of a specialised kernel that has no such call
  jit::executable_code specialised_code;           // null if the general kernel does it all
  jit::pack_kernel whole_matrix_kernel = nullptr;  // that one, or else the general one
  std::unique_ptr<const std::string> refusal;      // why the reference runs in their place
  std::unique_ptr<const valid_desc> elements;      // see scaled_calls.hpp

  // Not for isa::reference. A descriptor that `finds_scales` has the first, and any other the
  // second.
  const shared_quantizer& quantizer() const {
    return static_cast<const shared_quantizer&>(*shared);
  }
  const shared_kernel& general() const { return static_cast<const shared_kernel&>(*shared); }

  bool matches(const transform_key& key) const {
    return chosen == key.chosen && valid.desc == key.desc;
  }
};

inline jit::pack_kernel entry_of(const jit::executable_code& code) {
  return reinterpret_cast<jit::pack_kernel>(const_cast<void*>(code.get()));
}

}  // namespace tilepack::packing
