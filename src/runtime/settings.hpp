// What the options, the environment and the CPU come to together.
#pragma once

#include <tilepack/options.hpp>

namespace tilepack::runtime {

struct settings {
  isa target;
  bool verify;

  bool operator==(const settings&) const = default;
};

// Throws `error` if an option or a TILEPACK_ variable has a value that means nothing.
settings settings_for(const options& opts);

// The highest level that the CPU has and both ceilings allow. It throws likewise.
isa ceiling_for(const options& opts);

}  // namespace tilepack::runtime
