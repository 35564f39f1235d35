#include "src/cache/settings.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <tilepack/text.hpp>

#include "src/core/names.hpp"
#include "src/cpu/host.hpp"

namespace tilepack {
namespace {

// Empty if it is not set, or if the program runs with more rights than whoever set it.
std::string_view variable(const char* name) {
  const char* text = secure_getenv(name);
  return text != nullptr ? text : "";
}

isa environment_ceiling() {
  const std::string_view name = variable("TILEPACK_MAX_ISA");
  try {
    return name.empty() ? isa::best : parse_isa(name);
  } catch (const error& refusal) {
    refuse(refusal.status(), "TILEPACK_MAX_ISA: ", refusal.what());
  }
}

bool is_switched_on(const char* name) {
  const std::string text = lower_case(variable(name));
  if (text == "1" || text == "true" || text == "on") return true;
  if (text.empty() || text == "0" || text == "false" || text == "off") return false;
  refuse(status::invalid_argument, name, " is '", variable(name),
         "', but must be 0 or 1, false or true, off or on");
}

// Not a static variable of a function: a child would wait for ever for one that another thread
// was setting during the fork.
constinit std::atomic<environment> known_environment{};
static_assert(std::atomic<environment>::is_always_lock_free);

}  // namespace

environment process_environment() {
  environment known = known_environment.load(std::memory_order_relaxed);
  if (known.was_read) return known;
  known = {environment_ceiling(), is_switched_on("TILEPACK_VERIFY"),
           is_switched_on("TILEPACK_VERBOSE"), is_switched_on("TILEPACK_PERF_MAP"), true};
  known_environment.store(known, std::memory_order_relaxed);
  return known;
}

cpu::feature_set features_for(const options& opts) {
  checked_row(isa_levels, opts.max_isa, "options.max_isa");
  const isa ceiling = std::min(process_environment().max_isa, opts.max_isa);
  return cpu::host().features.within(cpu::allowed_by(ceiling));
}

isa packing_isa(cpu::feature_set features) {
  if (features.has(best_for_packing)) return isa::avx512_bf16;
  if (features.has(cpu::avx512_core)) return isa::avx512;
  return features.has(cpu::avx2_core) ? isa::avx2 : isa::reference;
}

settings settings_for(const options& opts) {
  return {packing_isa(features_for(opts)), process_environment().verify || opts.verify};
}

std::string why_without(cpu::feature_set wanted, isa max_isa) {
  const cpu::feature_set usable = features_for({max_isa});
  if (usable.has(wanted)) return "";
  // A ceiling comes first, so that its answer is the same on every CPU that reaches it.
  const isa ceiling = std::min(max_isa, process_environment().max_isa);
  const bool is_capped = ceiling <= cpu::host().best() && !cpu::allowed_by(ceiling).has(wanted);
  const bool lacks_fma = ceiling >= isa::avx2 && wanted.without(usable).has(cpu::feature::fma);
  if (is_capped && !lacks_fma) {
    return (ceiling == max_isa ? "options.max_isa is " : "TILEPACK_MAX_ISA is ") +
           to_string(ceiling);
  }
  const isa best = cpu::host().best();
  if (best == isa::reference) return "the CPU or the operating system lacks AVX2 or F16C";
  if (lacks_fma) return "the CPU lacks FMA";
  if (best >= cpu::highest_level(wanted)) return "the CPU lacks AVX512-VBMI";
  return "the CPU or the operating system offers nothing above " + to_string(best);
}

void accept_fallback(const options& opts, status why, const std::string& reason) {
  if (!opts.allow_fallback) throw error(why, reason + ", and options.allow_fallback is false");
  if (!process_environment().verbose) return;
  static_cast<void>(std::fprintf(stderr, "tilepack: falling back: %s\n", reason.c_str()));
}

}  // namespace tilepack
