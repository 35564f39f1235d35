// The search for descriptors that pack far more slowly than a copy, or than their neighbours.
#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "bench/cases/rows.hpp"
#include "bench/cases/stage_call.hpp"
#include "src/cli/measure/fastest_copy.hpp"

namespace tilepack::bench {
namespace {

constexpr std::size_t drawn_count = 120;

// Two descriptors that move the same bytes: `common` with `own`, and with `neighbour`.
struct pair_of_stages {
  const char* name;
  const char* common;
  const char* own;
  const char* neighbour;
  std::size_t offset_bytes = 0;  // of the first one's buffers
};

constexpr const char* zero_points =
    "k=1024 n=1024 src.type=u4 src.order=n_by_k dst.type=bf16 dst.panel_width=32 scales.type=f16 "
    "scales.k=32 scales.n=1 zero_points.k=32 zero_points.n=1";
constexpr const char* panels = "dst.panel_width=32";
constexpr const char* in_panels = "k=1024 n=1024 src.type=bf16 dst.panel_width=32";

constexpr pair_of_stages pairs[] = {
    {"one_panel/s8", "k=1024 n=1024 src.type=s8 src.order=n_by_k", "", panels},
    {"one_panel/bf16", "k=1024 n=1024 src.type=bf16 src.order=n_by_k", "", panels},
    {"one_panel/f32", "k=1024 n=1024 src.type=f32 src.order=n_by_k", "", panels},
    {"one_panel/large/n_by_k", "k=4096 n=4096 src.type=bf16 src.order=n_by_k", "", panels},
    {"one_panel/large/k_by_n", "k=4096 n=4096 src.type=f32", "", panels},
    {"one_panel/unpack", "k=1024 n=1024 src.type=bf16 src.order=n_by_k kind=unpack", "", panels},
    {"interleave/2", in_panels, "dst.column_interleave=2", ""},
    {"interleave/4", in_panels, "dst.column_interleave=4", ""},
    {"interleave/16", in_panels, "dst.column_interleave=16", ""},
    {"interleave/bytes", "k=1024 n=1024 src.type=s8 dst.k_group=1 dst.panel_width=32",
     "dst.column_interleave=2", ""},
    {"interleave/unpack", "k=1024 n=1024 src.type=bf16 dst.panel_width=32 kind=unpack",
     "dst.column_interleave=16", ""},
    {"aliased/f32-bf16",
     "k=4000 n=4096 src.type=f32 src.order=n_by_k dst.type=bf16 dst.panel_width=32", "src.ld=4096",
     ""},
    {"zero_points/u4", zero_points, "zero_points.type=u4", "zero_points.type=u8"},
    {"panels_of_4/f32", "k=1024 n=1024 src.type=f32", "dst.panel_width=4", "dst.panel_width=8"},
    {"malloc/bf16", "k=4096 n=4096 src.type=bf16 src.order=n_by_k dst.panel_width=32", "", "", 16},
};

// One contender, whose buffers must outlive the race.
class entered_stage {
 public:
  entered_stage(race& row, const std::string& name, const stage& timed)
      : turns_{cache::warm, timed.moved_bytes()},
        call_(timed),
        memory_(std::max(call_.src_bytes(), turns_.moved_bytes),
                std::max(call_.dst_bytes(), turns_.moved_bytes), 1, timed.offset_bytes) {
    const packer pack = call_.specialised_packer();
    if (!call_.is_done_by(pack, memory_.first()))
      throw std::runtime_error(name + " differs from the reference: " + to_string(timed.desc));
    row.contenders.push_back(turns_.enter(name, pack, memory_));
    row.bytes = static_cast<double>(turns_.moved_bytes);
  }

  void enter_copy(race& row) {
    row.contenders.push_back(enter_fastest_copy("copy", turns_, memory_));
  }

 private:
  packer_turns turns_;
  stage_call call_;
  buffers memory_;
};

stage stage_of(const pair_of_stages& pair, const char* own, std::size_t offset_bytes) {
  const transform_desc desc = parse_transform_desc(std::string(pair.common) + " " + own);
  return {pair.name, transform(desc, {isa::reference}).desc(), false, offset_bytes};
}

}  // namespace

void add_search_rows(const campaign& run) {
  for (const pair_of_stages& pair : pairs) {
    run.add(std::string("neighbour/") + pair.name, [pair](race& row) {
      entered_stage own(row, ours, stage_of(pair, pair.own, pair.offset_bytes));
      const entered_stage other(row, "neighbour", stage_of(pair, pair.neighbour, 0));
      own.enter_copy(row);
      row.run();
    });
  }
  int index = 0;
  for (const stage& drawn : drawn_stages(run.seed, drawn_count)) {
    const bool converts = drawn.converts() && drawn.desc.src.type != data_type::u8;
    run.add(std::string("search/") + (converts ? "converted/" : "moved/") + std::to_string(index++),
            [drawn](race& row) {
              // There are many of these, so their turns are few and short.
              row.turn_seconds /= 4;
              row.rounds = row.rounds / 8 + 1;
              entered_stage own(row, ours, drawn);
              own.enter_copy(row);
              row.run();
              row.notes.push_back(drawn.feature + ", off by " + std::to_string(drawn.offset_bytes));
            });
  }
}

}  // namespace tilepack::bench
