// What the options, the environment and the CPU come to together.
#pragma once

#include <string>

#include <tilepack/error.hpp>
#include <tilepack/options.hpp>

namespace tilepack {

// The TILEPACK_ variables. It fits in a lock-free atomic.
struct alignas(8) environment {
  isa max_isa;
  bool verify;
  bool verbose;
  bool perf_map;
  bool was_read;
};

// Reads them once. Throws `error` each time if one has a value that means nothing.
environment process_environment();

struct settings {
  isa target;
  bool verify;

  bool operator==(const settings&) const = default;
};

// These throw likewise, and for an option that means nothing.
settings settings_for(const options& opts);

// The highest level that the CPU has and both ceilings allow.
isa ceiling_for(const options& opts);

// The highest level up to `ceiling` that has anything for packing.
isa packing_isa(isa ceiling);

// What keeps a job that could use `wanted` below that: the CPU or a ceiling. Empty if neither does.
std::string why_below(isa wanted, isa max_isa);

// Whether a ceiling, and not the machine, is why the reference runs.
inline bool asks_for_reference(const options& opts) {
  return opts.max_isa == isa::reference || process_environment().max_isa == isa::reference;
}

// For a job that runs at a lower level than both ceilings ask for. Throws if `opts` forbids that,
// and else says so under TILEPACK_VERBOSE.
void accept_fallback(const options& opts, status why, const std::string& reason);

}  // namespace tilepack
