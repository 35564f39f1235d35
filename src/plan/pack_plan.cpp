#include "src/plan/pack_plan.hpp"

#include <array>
#include <cstddef>

#include <tilepack/text.hpp>

namespace tilepack::plan {
namespace {

std::string number(dim value) { return value == at_run_time ? "?" : std::to_string(value); }

std::string describe(const level& loop) {
  constexpr std::array axis_names{"panels", "rows", "columns"};
  return std::string(axis_names.at(static_cast<std::size_t>(loop.along))) + " by " +
         number(loop.step) + (loop.rest == remainder::halved ? " then halves" : "");
}

std::string describe(const pass& nest) {
  constexpr std::array route_names{"direct", "usual width", "zeros", "blocked", "streamed"};
  const block& extent = nest.extent;
  std::string text = std::string(route_names.at(static_cast<std::size_t>(nest.taken))) + ", " +
                     number(extent.panels) + " panels of " + number(extent.rows) + " x " +
                     number(extent.columns) + " at byte " + number(extent.dst_offset_bytes);
  const char* separator = ": ";
  for (const level& loop : nest.levels) {
    text += separator + describe(loop);
    separator = " > ";
  }
  return text;
}

}  // namespace

std::string to_string(const pack_plan& plan) {
  constexpr std::array sums_names{"", ", signed column sums", ", unsigned column sums"};
  std::string text = tilepack::to_string(plan.family.target) + ", " +
                     number(plan.family.element_bytes * 8) + "-bit elements, " +
                     tilepack::to_string(plan.family.order) +
                     sums_names.at(static_cast<std::size_t>(plan.family.sums)) +
                     (plan.takes_blocks ? ", each block of a call picks one pass\n" : "\n");
  for (const pass& nest : plan.passes) text += "  " + describe(nest) + "\n";
  return text;
}

}  // namespace tilepack::plan
