// A seeded draw over whole descriptors, to find those that are far slower than a copy.
#include <initializer_list>
#include <random>
#include <tilepack/tilepack.hpp>

#include "bench/cases/stages.hpp"

namespace tilepack::bench {
namespace {

class drawer {
 public:
  explicit drawer(unsigned seed) : random_(seed) {}

  // Most draws leave most fields alone, as users do. Not all of them are valid.
  stage next() {
    const dim extent = one_of<dim>({128, 512, 1024, 1024, 2048, 4096});
    const dim k = near(extent);
    const dim n = near(extent);
    const bool by_columns = one_in(2);
    std::string fields = "k=" + std::to_string(k) + " n=" + std::to_string(n);
    const auto add = [&](const std::string& more) { fields.append(" ").append(more); };
    add(one_in(3) ? one_stage()
                  : one_of({"src.type=f32", "src.type=bf16", "src.type=bf16", "src.type=s8",
                            "src.type=s8", "src.type=s4"}));
    if (by_columns) add("src.order=n_by_k");
    if (one_in(4)) add("src.ld=" + std::to_string((by_columns ? k : n) + one_of({2, 64, 1024})));
    if (!one_in(5)) {
      add("dst.panel_width=" + std::to_string(one_of({4, 8, 12, 16, 16, 24, 32, 32, 48, 64, 256})));
    }
    if (one_in(5)) add("dst.k_group=" + std::to_string(one_of({1, 2, 4, 8, 16})));
    if (one_in(8)) add("dst.column_interleave=" + std::to_string(one_of({2, 4, 16})));
    if (one_in(8)) add(one_of({"dst.tail=zero_filled dst.k_align=32", "dst.tail=narrowed"}));
    if (one_in(10)) add(one_of({"dst.k_block=64", "dst.k_block=256"}));
    if (one_in(6)) add("kind=unpack");
    const auto offset_bytes = one_of<std::size_t>({0, 0, 16});
    return {fields, transform(parse_transform_desc(fields), {isa::reference}).desc(), false,
            offset_bytes};
  }

 private:
  template <class Choice>
  Choice one_of(std::initializer_list<Choice> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  bool one_in(unsigned count) { return random_() % count == 0; }

  dim near(dim extent) { return one_of({extent, extent, extent * 3 / 4, extent - 6}); }

  const char* one_stage() {
    return one_of(
        {"src.type=f32 dst.type=bf16", "src.type=f32 dst.type=f16", "src.type=bf16 dst.type=f32",
         "src.type=f8_e4m3 dst.type=bf16", "src.type=u8 dst.type=s8", "src.type=s4 dst.type=s8",
         "src.type=s8 column_sums=true", "src.type=bf16 gather=s32",
         "src.type=f32 dst.type=s8 scales.n=1", "src.type=s8 dst.type=bf16 scales.k=128 scales.n=1",
         ("src.type=u4 dst.type=bf16 scales.type=f16 scales.k=32 scales.n=1 zero_points.type=u4 "
          "zero_points.k=32 zero_points.n=1")});
  }

  std::mt19937 random_;
};

}  // namespace

std::vector<stage> drawn_stages(unsigned seed, std::size_t count) {
  drawer draw(seed);
  std::vector<stage> drawn;
  while (drawn.size() < count) {
    try {
      drawn.push_back(draw.next());
    } catch (const error&) {
      continue;  // The library's own rules say which fields go together.
    }
  }
  return drawn;
}

}  // namespace tilepack::bench
