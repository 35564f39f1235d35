#include "src/runtime/isa_choice.hpp"

#include <algorithm>
#include <cstdlib>

#include <tilepack/text.hpp>

#include "src/cpu/host.hpp"
#include "src/layout/names.hpp"

namespace tilepack::runtime {
namespace {

isa environment_ceiling() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment
  const char* name = std::getenv("TILEPACK_MAX_ISA");
  if (name == nullptr || *name == '\0') return isa::best;
  try {
    return parse_isa(name);
  } catch (const error& refusal) {
    layout::refuse(refusal.status(), "TILEPACK_MAX_ISA: ", refusal.what());
  }
}

}  // namespace

isa packing_isa(const options& opts) {
  layout::checked_row(layout::isa_levels, opts.max_isa, "options.max_isa");
  static const isa process_ceiling = std::min(cpu::host().best, environment_ceiling());
  const isa ceiling = std::min(process_ceiling, opts.max_isa);
  for (const isa level : {isa::avx512_bf16, isa::avx512, isa::avx2}) {
    if (level <= ceiling) return level;
  }
  return isa::reference;
}

}  // namespace tilepack::runtime
