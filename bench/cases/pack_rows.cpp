// Packing one shape beside the fastest copy and the peers.
#include <cstring>
#include <tilepack/tilepack.hpp>

#include "bench/cases/generated_shapes.hpp"
#include "bench/cases/rows.hpp"
#include "src/cli/measure/fastest_copy.hpp"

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

packer packer_with(const transform& kernel, transform_args args) {
  return make_packer([kernel, args](const operands& at) mutable {
    args.src = at.src;
    args.dst = at.dst;
    kernel.execute(args);
  });
}

void measure_packing(packing field, const campaign& run) {
  race& row = field.row;
  const transform_desc& desc = field.desc;
  const transform fixed(desc);
  field.enter(ours, whole_matrix_packer(fixed));
  const run_time_shape given{desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride};
  field.enter("run-time", packer_with(run_time_transform(desc), {.shape = given}));
  if (field.turns.mode == cache::cold)
    field.enter("streaming", packer_with(fixed, {.stores = store_hint::streaming}));
  const auto copy = [bytes = data_bytes(desc)](const operands& at) {
    std::memcpy(at.dst, at.dense_src, bytes);
  };
  row.contenders.push_back(field.turns.enter("memcpy", make_packer(copy), field.memory));
  row.contenders.push_back(enter_fastest_copy("copy", field.turns, field.memory));
  run.enter_peers(row, &peer::make_packer, [&](const std::string& name, auto make) {
    const packer pack = make(desc);
    if (!field.check.passes(pack)) throw peer_refusal("gives wrong bytes");
    row.contenders.push_back(field.turns.enter(name, pack, field.memory));
  });
  row.run();
  // A loop that won its brief trial may still lose to memcpy over the rounds.
  row.seconds["copy"] = std::min(row.seconds.at("copy"), row.seconds.at("memcpy"));
  row.notes.push_back(std::to_string(fixed.inspect().code.size()) + " bytes of code");
}

}  // namespace

void add_pack_rows(const campaign& run) {
  const auto add = [&](const std::string& name, const shape& packed, cache mode,
                       std::size_t offset_bytes = 0) {
    run.add(name, [=, &run](race& row) {
      measure_packing({row, packed.desc, mode, offset_bytes}, run);
    });
  };
  for (const cache mode : {cache::warm, cache::cold})
    for (const shape& packed : run.shapes) add(name_of(mode) + "/" + packed.name(), packed, mode);
  for (const shape& packed : random_shapes(run.seed))
    add("random/" + packed.name() + "/panel_" + std::to_string(packed.desc.dst.panel_width), packed,
        cache::warm);
  // The aligned row is the others' yardstick; 16 bytes is all that malloc promises.
  for (const shape& packed : shapes_to_misalign())
    for (const std::size_t offset :
         {std::size_t{0}, std::size_t{16}, bytes_of(1, packed.desc.src.type)})
      add("misaligned/" + packed.name() + "/off_by_" + std::to_string(offset), packed, cache::warm,
          offset);
  for (const sweep_point& point : sweep_points()) {
    run.add("sweep/" + point.series + "/" + std::to_string(point.extent), [&run, point](race& row) {
      // There are hundreds of these, so their turns are few and short.
      row.turn_seconds /= 10;
      row.rounds = row.rounds / 8 + 1;
      measure_packing({row, point.packed.desc, cache::warm}, run);
    });
  }
}

}  // namespace tilepack::bench
