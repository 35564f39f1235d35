#include "src/pack/plan/pack_plan.hpp"

#include <array>
#include <cstddef>

#include <tilepack/text.hpp>

namespace tilepack::packing {
namespace {

template <std::size_t Count, class Enum>
std::string name_in(const std::array<const char*, Count>& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string number(dim value) { return value == at_run_time ? "?" : std::to_string(value); }

std::string describe(const level& loop) {
  constexpr std::array axis_names{"bands", "panels", "rows", "columns"};
  return name_in(axis_names, loop.along) + " by " + number(loop.step) +
         (loop.rest == remainder::halved ? " then halves" : "") +
         (loop.fetches_gathered_rows ? " fetched first" : "") +
         (loop.prefetched_lines != 0 || loop.prefetches_down ? " prefetching" : "") +
         (loop.stages ? " through the stack" : "");
}

std::string describe(const pass& nest) {
  constexpr std::array route_names{
      "direct",   "one column",         "whole panels", "blocked", "aliased",           "staged",
      "streamed", "streamed unaligned", "within group", "zeros",   "zeros within group"};
  constexpr std::array tile_names{"zero", "copy", "interleave", "transpose", "order", "words"};
  const block& extent = nest.extent;
  std::string text = name_in(route_names, nest.taken) + ", " +
                     (extent.bands == 1 ? "" : number(extent.bands) + " bands of ") +
                     number(extent.panels) + (extent.panels == 1 ? " panel of " : " panels of ") +
                     number(extent.rows) + " x " + number(extent.columns) + " at byte " +
                     number(extent.walks[role::destination].offset) + ": ";
  for (const level& loop : nest.levels) text += describe(loop) + " > ";
  return text + name_in(tile_names, nest.tile);
}

}  // namespace

std::string to_string(const kernel_key& key) {
  constexpr std::array kind_names{"from ", "to ", "packed"};
  const buffer_form& plain = key.plain();
  std::string text;
  if (goes_through_f32(key.converts)) {
    text += tilepack::to_string(key.source().type) + " as " +
            tilepack::to_string(key.destination().type);
  } else {
    text += number(key.source().bits()) + "-bit elements";
  }
  text += ", " + name_in(kind_names, key.kind);
  if (key.kind != transform_kind::convert_packed) {
    text += plain.lines_are_columns ? "n_by_k" : "k_by_n";
  }
  if (key.converts == conversion::sign_flip) text += ", sign flipped";
  if (key.has(role::indices)) text += ", gathered";
  if (key.has(role::scales)) text += ", scales";
  if (key.has(role::zero_points)) text += ", zero points";
  if (key.has(role::sums)) text += ", column sums";
  return text;
}

std::string to_string(const pack_plan& plan) {
  std::string text = tilepack::to_string(plan.key.target) + ", " + to_string(plan.key) +
                     (plan.takes_blocks ? ", each block of a call picks one pass\n" : "\n");
  for (const pass& nest : plan.passes) text += "  " + describe(nest) + "\n";
  return text;
}

}  // namespace tilepack::packing
