// What the rows measured, for the report.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tilepack/options.hpp>
#include <vector>

#include "bench/products.hpp"
#include "bench/shapes.hpp"
#include "bench/turns.hpp"

namespace tilepack::bench {

// The contenders that are not peers.
inline constexpr const char* specialised = "tilepack";
inline constexpr const char* run_time = "run-time";
inline constexpr const char* hinted = "streaming";
inline constexpr const char* plain_copy = "memcpy";
inline constexpr const char* best_copy = "copy";
inline constexpr const char* two_packing = "tilepack x2";
inline constexpr const char* two_copying = "copy x2";
inline constexpr const char* fastest_passes = "passes";

inline constexpr const char* peer_reorder = "reorder";

struct pack_result {
  std::string name;
  shape packed;
  timings seconds{};
  std::optional<double> faster_peer_seconds{};
  std::vector<std::string> left_out{};  // Who, and why.
  std::size_t code_bytes = 0;
  std::size_t run_time_code_bytes = 0;

  double over(const char* a, const char* b) const { return seconds.at(a) / seconds.at(b); }

  double bytes() const { return static_cast<double>(data_bytes(packed.desc)); }

  std::optional<double> speedup() const {
    if (!faster_peer_seconds) return {};
    return *faster_peer_seconds / seconds.at(specialised);
  }
};

// Only a fused stage has times for `fastest_passes` and `peer_reorder`.
struct stage_result {
  std::string name;
  timings seconds{};
  std::string fastest_order{};
  std::vector<std::string> left_out{};

  double over(const char* a, const char* b) const { return seconds.at(a) / seconds.at(b); }
};

// Rates are operations a second.
struct product_result {
  product shape;
  isa level;
  double rate = 0;
  std::optional<double> peer_rate{};
  std::optional<double> peak_rate{};
  bool peer_ran_f32 = false;  // In place of a bf16 that it lacks.
  std::vector<std::string> left_out{};
};

struct results {
  std::vector<pack_result> warm;
  std::vector<pack_result> cold;
  std::vector<pack_result> random;
  std::vector<pack_result> misaligned;
  std::map<std::string, std::map<dim, pack_result>> sweeps;  // By series, then extent.
  std::map<std::string, timings> threads;                    // By shape.
  std::vector<stage_result> warm_stages;
  std::vector<stage_result> cold_stages;
  std::vector<product_result> products;
  // The mean over the shapes, for one kernel. Empty if the row did not run.
  timings new_kernel;
  timings cached_kernel;
};

}  // namespace tilepack::bench
