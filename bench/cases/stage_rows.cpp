// One stage beside its run-time twin and a copy, and a fused one beside its passes and the peer.
#include <algorithm>
#include <cstring>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"
#include "bench/cases/separate_passes.hpp"
#include "src/cli/measure/fastest_copy.hpp"

namespace tilepack::bench {
namespace {

// Where oneDNN has only its reference code, one call takes seconds.
constexpr double reorder_budget_seconds = 1;

// What a user would write for a bf16 token. The strides come with the call, as a cache's do.
packer plain_append(const transform_desc& desc) {
  const dim last = stored_rows(desc) - 1;
  const packed_layout layout = resolve(desc);
  if (desc.src.order == source_order::n_by_k) {
    return make_packer(
        [k = desc.k, ld = layout.ld, first = element_offset(desc, 0, last)](const operands& at) {
          for (dim i = 0; i < k; i += 2)
            std::memcpy(at.dst + 2 * (first + i * ld), at.src + 2 * i, 4);
        });
  }
  return make_packer(
      [n = desc.n, layout, first = element_offset(desc, last, 0)](const operands& at) {
        for (dim begin = 0, panel = first; begin < n;
             begin += layout.panel_width, panel += layout.panel_stride)
          for (dim i = 0; i < layout.panel_width; ++i)
            std::memcpy(at.dst + 2 * (panel + 2 * i), at.src + 2 * (begin + i), 2);
      });
}

void measure_stage(race& row, const stage& timed_stage, cache mode, const campaign& run) {
  const packer_turns turns{mode, timed_stage.moved_bytes()};
  stage_call call(timed_stage);
  buffers memory(std::max(call.src_bytes(), turns.moved_bytes),
                 std::max(call.dst_bytes(), turns.moved_bytes), turns.copies());
  const auto enter = [&](const std::string& name, const packer& pack) {
    if (!call.is_done_by(pack, memory.first()))
      throw std::runtime_error(name +
                               " differs from the reference: " + to_string(timed_stage.desc));
    row.contenders.push_back(turns.enter(name, pack, memory));
  };
  row.bytes = static_cast<double>(turns.moved_bytes);
  enter(ours, call.specialised_packer());
  enter("run-time", call.run_time_packer());
  row.contenders.push_back(enter_fastest_copy("copy", turns, memory));
  if (timed_stage.appends) enter("plain loop", plain_append(timed_stage.desc));
  if (!timed_stage.is_fused()) return row.run();

  const std::vector<pass_order> orders = separate_passes(call);
  for (const pass_order& order : orders) enter(order.name, order.run);
  run.enter_peers(row, &peer::make_reordering, [&](const std::string& name, auto make) {
    // The peer may write a layout of its own, so it has its own reference.
    const reordering theirs = make(call);
    if (!stage_call({timed_stage.feature, theirs.same}).is_done_by(theirs.run, memory.first()))
      throw peer_refusal("gives other bytes");
    row.contenders.push_back(turns.enter(name, theirs.run, memory));
    row.contenders.back().budget_seconds = reorder_budget_seconds;
  });
  row.run();

  std::map<double, std::string> by_time;
  for (const pass_order& order : orders)
    by_time.emplace(row.seconds.extract(order.name).mapped(), order.name);
  row.seconds["passes"] = by_time.begin()->first;
  row.notes.push_back("passes: " + by_time.begin()->second);
}

}  // namespace

void add_stage_rows(const campaign& run) {
  for (const cache mode : {cache::warm, cache::cold}) {
    for (const stage& each : listed_stages()) {
      // A token touches so little of its matrix that copies to fill the cache would take gigabytes.
      if (each.appends && mode == cache::cold) continue;
      run.add(name_of(mode) + "/" + each.name(),
              [&run, each, mode](race& row) { measure_stage(row, each, mode, run); });
    }
  }
}

}  // namespace tilepack::bench
