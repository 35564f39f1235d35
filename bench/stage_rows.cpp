// One stage beside its run-time twin and memcpy, and a fused one beside its passes and the peer.
#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "bench/packer_turns.hpp"
#include "bench/rows.hpp"
#include "bench/separate_passes.hpp"

namespace tilepack::bench {
namespace {

// Where oneDNN has only its reference code, one call takes seconds.
constexpr double reorder_budget_seconds = 1;

// The peer may write a layout of its own, so it has its own reference.
packer checked_reorder(const peer& other, const stage_call& call, const operands& at) {
  const reordering theirs = other.make_reordering(call);
  if (!stage_call({call.row().feature, theirs.same}).is_done_by(theirs.run, at))
    throw peer_refusal("gives other bytes");
  return theirs.run;
}

stage_result measure(benchmark::State& state, const stage& row, const packer_turns& turns,
                     const std::vector<peer>& peers) {
  stage_call call(row);
  buffers memory(std::max(call.src_bytes(), turns.moved_bytes),
                 std::max(call.dst_bytes(), turns.moved_bytes), turns.copies());
  std::vector<contender> contenders;
  const auto enter_ours = [&](const std::string& name, const packer& pack) {
    if (!call.is_done_by(pack, memory.first()))
      throw std::runtime_error(name + " differs from the reference: " + to_string(row.desc));
    contenders.push_back(turns.enter(name, pack, memory));
  };
  enter_ours(specialised, call.specialised_packer());
  enter_ours(run_time, call.run_time_packer());
  contenders.push_back(turns.enter(plain_copy, copier(turns.moved_bytes), memory));

  stage_result result{.name = row.name()};
  if (!row.is_fused()) {
    result.seconds = take_turns(state, contenders);
    return result;
  }

  const std::vector<pass_order> orders = separate_passes(call);
  for (const pass_order& order : orders) enter_ours(order.name, order.run);
  for (const peer& other : peers) {
    if (!other.make_reordering) continue;
    try {
      contenders.push_back(
          turns.enter(peer_reorder, checked_reorder(other, call, memory.first()), memory));
      contenders.back().budget_seconds = reorder_budget_seconds;
    } catch (const peer_refusal& refusal) {
      result.left_out.push_back(other.name + " " + refusal.what());
    }
  }
  result.seconds = take_turns(state, contenders);
  const auto is_faster = [&](const pass_order& a, const pass_order& b) {
    return result.seconds.at(a.name) < result.seconds.at(b.name);
  };
  result.fastest_order = std::min_element(orders.begin(), orders.end(), is_faster)->name;
  result.seconds[fastest_passes] = result.seconds.at(result.fastest_order);
  return result;
}

void register_mode(campaign& run, const std::string& prefix, cache mode,
                   std::vector<stage_result>& out) {
  for (const stage& row : listed_stages()) {
    // A token touches so little of its matrix that copies to fill the cache would take gigabytes.
    if (row.appends && mode == cache::cold) continue;
    const packer_turns turns{mode, row.moved_bytes()};
    register_row(prefix + row.name(), turns.rounds(run.rounds),
                 [&, row, turns](benchmark::State& state) {
                   out.push_back(measure(state, row, turns, run.peers));
                 });
  }
}

}  // namespace

void register_stage_rows(campaign& run) {
  register_mode(run, "warm/", cache::warm, run.measured.warm_stages);
  register_mode(run, "cold/", cache::cold, run.measured.cold_stages);
}

}  // namespace tilepack::bench
