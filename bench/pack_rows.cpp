// Packing one shape beside the fastest copy and the peers.
#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "bench/fastest_copy.hpp"
#include "bench/generated_shapes.hpp"
#include "bench/output_check.hpp"
#include "bench/rows.hpp"

namespace tilepack::bench {
namespace {

transform run_time_transform(const transform_desc& fixed) {
  return transform({.k = at_run_time,
                    .n = at_run_time,
                    .src = {.type = fixed.src.type, .order = fixed.src.order, .ld = at_run_time},
                    .dst = {.type = fixed.dst.type,
                            .panel_width = fixed.dst.panel_width,
                            .ld = at_run_time,
                            .panel_stride = at_run_time}});
}

packer specialised_packer(const transform& kernel) {
  return make_packer([kernel](const operands& at) { kernel.execute(at.src, at.dst); });
}

packer packer_with(const transform& kernel, transform_args args) {
  return make_packer([kernel, args](const operands& at) mutable {
    args.src = at.src;
    args.dst = at.dst;
    kernel.execute(args);
  });
}

struct pack_row {
  std::string name;
  shape packed;
  cache mode = cache::warm;
  std::size_t offset_bytes = 0;  // Of both pointers, from a cache line's boundary.
  double turn_seconds = usual_turn_seconds;

  packer_turns turns() const { return {mode, data_bytes(packed.desc)}; }
};

pack_result measure(benchmark::State& state, const pack_row& row, const std::vector<peer>& peers) {
  const packer_turns turns = row.turns();
  const transform_desc& desc = row.packed.desc;
  const transform fixed(desc);
  const transform general = run_time_transform(desc);
  pack_result result{.name = row.name,
                     .packed = row.packed,
                     .code_bytes = fixed.inspect().code.size(),
                     .run_time_code_bytes = general.inspect().code.size()};

  buffers memory(desc, turns.copies());
  memory.misalign(row.offset_bytes);
  const output_check check(desc, memory.first());
  std::vector<contender> contenders;
  const auto enter = [&](const std::string& name, const packer& pack) {
    contenders.push_back(turns.enter(name, pack, memory));
  };
  const auto enter_ours = [&](const std::string& name, const packer& pack) {
    if (!check.passes(pack))
      throw std::runtime_error(name + " differs from the reference: " + to_string(desc));
    enter(name, pack);
  };

  enter_ours(specialised, specialised_packer(fixed));
  const run_time_shape given{desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride};
  enter_ours(run_time, packer_with(general, {.shape = given}));
  if (row.mode == cache::cold)
    enter_ours(hinted, packer_with(fixed, {.stores = store_hint::streaming}));
  enter(plain_copy, copier(data_bytes(desc)));
  contenders.push_back(enter_fastest_copy(best_copy, turns, memory));
  for (const peer& other : peers) {
    if (!other.make_packer) continue;
    try {
      const packer pack = other.make_packer(desc);
      if (!check.passes(pack)) throw peer_refusal("gives wrong bytes");
      enter(other.name, pack);
    } catch (const peer_refusal& refusal) {
      result.left_out.push_back(other.name + " " + refusal.what());
    }
  }

  result.seconds = take_turns(state, contenders, row.turn_seconds);
  // A loop that won its brief trial may still lose to memcpy over the rounds.
  result.seconds[best_copy] = std::min(result.seconds.at(best_copy), result.seconds.at(plain_copy));
  for (const peer& other : peers) {
    if (!result.seconds.contains(other.name)) continue;
    const double seconds = result.seconds.at(other.name);
    result.faster_peer_seconds = std::min(seconds, result.faster_peer_seconds.value_or(seconds));
  }
  return result;
}

// The generated shapes take fewer than the listed ones, to keep a full run short.
int fewer_rounds(const campaign& run) { return run.rounds / 4 + 1; }

void register_into(std::vector<pack_result>& out, const campaign& run, const std::string& prefix,
                   int max_rounds, const pack_row& row) {
  register_row(
      prefix + row.name, std::min(max_rounds, row.turns().rounds(run.rounds)),
      [&, row](benchmark::State& state) { out.push_back(measure(state, row, run.peers)); });
}

void register_misaligned(campaign& run) {
  for (const shape& packed : shapes_to_misalign()) {
    // The aligned row is the others' yardstick; 16 bytes is all that malloc promises.
    for (const std::size_t offset :
         {std::size_t{0}, std::size_t{16}, bytes_of(1, packed.desc.src.type)})
      register_into(
          run.measured.misaligned, run, "misaligned/", fewer_rounds(run),
          {packed.name() + "/off_by_" + std::to_string(offset), packed, cache::warm, offset});
  }
}

// There are hundreds of these, so their turns are few and short.
void register_sweeps(campaign& run) {
  for (const sweep_point& point : sweep_points()) {
    const pack_row row{.name = point.series + "/" + std::to_string(point.extent),
                       .packed = point.packed,
                       .turn_seconds = usual_turn_seconds / 10};
    register_row("sweep/" + row.name, run.rounds / 8 + 1,
                 [&run, point, row](benchmark::State& state) {
                   run.measured.sweeps[point.series][point.extent] = measure(state, row, run.peers);
                 });
  }
}

}  // namespace

void register_pack_rows(campaign& run) {
  for (const shape& packed : run.shapes)
    register_into(run.measured.warm, run, "warm/", run.rounds, {packed.name(), packed});
  for (const shape& packed : run.shapes)
    register_into(run.measured.cold, run, "cold/", run.rounds,
                  {packed.name(), packed, cache::cold});
  for (const shape& packed : random_shapes(run.seed)) {
    const std::string panel = "/panel_" + std::to_string(packed.desc.dst.panel_width);
    register_into(run.measured.random, run, "random/", fewer_rounds(run),
                  {packed.name() + panel, packed});
  }
  register_misaligned(run);
  register_sweeps(run);
}

}  // namespace tilepack::bench
