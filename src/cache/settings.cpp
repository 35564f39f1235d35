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

isa ceiling_for(const options& opts) {
  checked_row(isa_levels, opts.max_isa, "options.max_isa");
  return std::min({cpu::host().best, process_environment().max_isa, opts.max_isa});
}

isa packing_isa(isa ceiling) {
  for (const isa level : {isa::avx512_bf16, isa::avx512, isa::avx2}) {
    if (level <= ceiling) return level;
  }
  return isa::reference;
}

settings settings_for(const options& opts) {
  return {packing_isa(ceiling_for(opts)), process_environment().verify || opts.verify};
}

std::string why_below(isa wanted, isa max_isa) {
  const isa ceiling = ceiling_for({max_isa});
  if (ceiling >= wanted) return "";
  // A ceiling comes first, so that its answer is the same on every CPU that reaches it.
  if (ceiling == max_isa) return "options.max_isa is " + to_string(ceiling);
  if (ceiling == process_environment().max_isa) return "TILEPACK_MAX_ISA is " + to_string(ceiling);
  if (ceiling == isa::reference) return "the CPU or the operating system lacks AVX2 or F16C";
  return "the CPU or the operating system offers nothing above " + to_string(ceiling);
}

void accept_fallback(const options& opts, status why, const std::string& reason) {
  if (!opts.allow_fallback) throw error(why, reason + ", and options.allow_fallback is false");
  if (!process_environment().verbose) return;
  static_cast<void>(std::fprintf(stderr, "tilepack: falling back: %s\n", reason.c_str()));
}

}  // namespace tilepack
