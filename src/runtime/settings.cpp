#include "src/runtime/settings.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <tilepack/text.hpp>

#include "src/cpu/host.hpp"
#include "src/layout/names.hpp"

namespace tilepack::runtime {
namespace {

// Empty if it is not set.
std::string_view variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

isa environment_ceiling() {
  const std::string_view name = variable("TILEPACK_MAX_ISA");
  try {
    return name.empty() ? isa::best : parse_isa(name);
  } catch (const error& refusal) {
    layout::refuse(refusal.status(), "TILEPACK_MAX_ISA: ", refusal.what());
  }
}

bool environment_verifies() {
  const std::string_view text = variable("TILEPACK_VERIFY");
  if (text.empty() || text == "0" || text == "1") return text == "1";
  layout::refuse(status::invalid_argument, "TILEPACK_VERIFY is '", text, "', but must be 0 or 1");
}

isa packing_isa(isa ceiling) {
  for (const isa level : {isa::avx512_bf16, isa::avx512, isa::avx2}) {
    if (level <= ceiling) return level;
  }
  return isa::reference;
}

}  // namespace

isa ceiling_for(const options& opts) {
  layout::checked_row(layout::isa_levels, opts.max_isa, "options.max_isa");
  static const isa process_ceiling = std::min(cpu::host().best, environment_ceiling());
  return std::min(process_ceiling, opts.max_isa);
}

settings settings_for(const options& opts) {
  static const bool process_verifies = environment_verifies();
  return {packing_isa(ceiling_for(opts)), process_verifies || opts.verify};
}

}  // namespace tilepack::runtime
