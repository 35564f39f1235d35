// Packing one shape beside memcpy and the peers.
#include <algorithm>
#include <cstring>
#include <tilepack/tilepack.hpp>

#include "bench/packer_turns.hpp"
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

packer run_time_packer(const transform& kernel, const transform_desc& desc) {
  transform_args args{.shape = {desc.k, desc.n, desc.src.ld, desc.dst.ld, desc.dst.panel_stride}};
  return make_packer([kernel, args](const operands& at) mutable {
    args.src = at.src;
    args.dst = at.dst;
    kernel.execute(args);
  });
}

// Compares packers with the reference, on the bytes that the layout names.
class output_check {
 public:
  output_check(const transform_desc& desc, const operands& at)
      : at_(at), expected_(transform::required_bytes(desc), unwritten) {
    reference::pack(desc, at.src, expected_.data());
  }

  bool passes(const packer& pack) const {
    std::memset(at_.dst, unwritten, expected_.size());
    pack({&at_, 1}, 1);
    return std::equal(expected_.begin(), expected_.end(), at_.dst,
                      [](auto want, auto got) { return want == got || want == unwritten; });
  }

 private:
  operands at_;
  std::vector<std::uint8_t> expected_;
};

pack_result measure(benchmark::State& state, const shape& packed, const packer_turns& turns,
                    const std::vector<peer>& peers) {
  const transform_desc& desc = packed.desc;
  const transform fixed(desc);
  const transform general = run_time_transform(desc);
  pack_result result{.packed = packed,
                     .code_bytes = fixed.inspect().code.size(),
                     .run_time_code_bytes = general.inspect().code.size()};

  buffers memory(desc, turns.copies());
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
  enter_ours(run_time, run_time_packer(general, desc));
  enter(plain_copy, copier(data_bytes(desc)));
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

  result.seconds = take_turns(state, contenders);
  for (const peer& other : peers) {
    if (!result.seconds.contains(other.name)) continue;
    const double seconds = result.seconds.at(other.name);
    result.faster_peer_seconds = std::min(seconds, result.faster_peer_seconds.value_or(seconds));
  }
  return result;
}

void register_mode(campaign& run, const std::string& prefix, cache mode,
                   std::vector<pack_result>& out) {
  for (const shape& packed : run.shapes) {
    const packer_turns turns{mode, data_bytes(packed.desc)};
    register_row(prefix + packed.name(), turns.rounds(run.rounds),
                 [&, turns](benchmark::State& state) {
                   out.push_back(measure(state, packed, turns, run.peers));
                 });
  }
}

}  // namespace

void register_pack_rows(campaign& run) {
  register_mode(run, "warm/", cache::warm, run.measured.warm);
  register_mode(run, "cold/", cache::cold, run.measured.cold);
}

}  // namespace tilepack::bench
