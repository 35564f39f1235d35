// What the options, the environment and the CPU come to together.
#pragma once

#include <string>

#include <tilepack/error.hpp>
#include <tilepack/options.hpp>

#include "src/cpu/features.hpp"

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

// Of a transform.
struct settings {
  isa target;
  bool verify;

  bool operator==(const settings&) const = default;
};

// These throw likewise, and for an option that means nothing.
settings settings_for(const options& opts);

// What the CPU has and both ceilings allow.
cpu::feature_set features_for(const options& opts);

// The level of the packing kernels for these features, and what the highest one needs.
isa packing_isa(cpu::feature_set features);
inline constexpr cpu::feature_set best_for_packing =
    cpu::allowed_by(isa::avx512_bf16).without({cpu::feature::fma, cpu::feature::avx_vnni});

// What keeps these features from a job: the CPU or a ceiling. Empty if neither does.
std::string why_without(cpu::feature_set wanted, isa max_isa);

// Whether a ceiling, and not the machine, is why the reference runs.
inline bool asks_for_reference(const options& opts) {
  return opts.max_isa == isa::reference || process_environment().max_isa == isa::reference;
}

// For a job that runs at a lower level than both ceilings ask for. Throws if `opts` forbids that,
// and else says so under TILEPACK_VERBOSE.
void accept_fallback(const options& opts, status why, const std::string& reason);

}  // namespace tilepack
