#include "src/cli/sweep.hpp"

#include <array>
#include <cstdint>
#include <random>
#include <vector>

namespace tilepack::cli {
namespace {

// Without a conversion kernels move bits, so one type of each width stands for the others.
constexpr std::array moved_types{data_type::s8, data_type::bf16, data_type::f32};
constexpr std::array all_types{data_type::f32,     data_type::f16,     data_type::bf16,
                               data_type::f8_e4m3, data_type::f8_e5m2, data_type::s32,
                               data_type::s8,      data_type::u8,      data_type::s4,
                               data_type::u4,      data_type::f4_e2m1, data_type::f8_e8m0};
constexpr std::array orders{source_order::k_by_n, source_order::n_by_k};
constexpr std::array tails{column_tail::untouched, column_tail::zero_filled, column_tail::narrowed};
constexpr std::array nibble_orders{nibble_order::low_first, nibble_order::high_first};

// One large matrix joins the sweep for this many small ones, until each kind has had its turn.
constexpr dim cases_for_each_large = 80;

// More than any CPU's threshold for streaming.
constexpr dim large_bytes = 9 << 20;

// What is added to a large matrix in panels of 32.
constexpr std::array large_stages{
    "src.type=f32 dst.type=bf16",
    "src.type=s4 src.order=n_by_k dst.type=bf16 scales.type=f8_e8m0 scales.k=32 scales.n=1",
    "src.type=u8 dst.type=s8 dst.k_block=512 column_sums=true",
    "src.type=bf16 src.order=n_by_k dst.type=s4 dst.scales.k=32",
    "src.type=bf16 src.order=n_by_k dst.type=s8 dst.scales.k=32 kind=unpack",
    "src.type=bf16 gather=s32",
    "src.type=bf16 kind=unpack",
    "src.type=bf16 src.order=n_by_k kind=unpack"};

// Not the standard distributions, which differ from one library to the next.
class dice {
 public:
  explicit dice(dim seed) : random_(static_cast<std::uint64_t>(seed)) {}

  dim below(dim end) { return static_cast<dim>(random_() % static_cast<std::uint64_t>(end)); }
  bool one_in(dim count) { return below(count) == 0; }

  template <typename Value, std::size_t Count>
  Value pick(const std::array<Value, Count>& choices) {
    return choices[random_() % Count];
  }

 private:
  std::mt19937_64 random_;
};

transform_desc plain_packing(dice& roll) {
  const dim extent_end = roll.one_in(50) ? 700 : 100;
  const data_type type = roll.pick(moved_types);
  transform_desc desc{
      roll.below(extent_end), roll.below(extent_end), {type, roll.pick(orders)}, {type}};
  desc.src.ld = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
  if (roll.one_in(2)) desc.src.ld += roll.below(9);
  desc.dst.panel_width = roll.one_in(2) ? 1 + roll.below(extent_end) : 8 + 8 * roll.below(8);
  desc.dst.ld = desc.dst.panel_width + (roll.one_in(3) ? 1 + roll.below(16) : 0);
  if (roll.one_in(8)) desc.dst.panel_width = desc.dst.ld = automatic;
  desc.dst.k_align = roll.pick(std::array{automatic, dim{4}, dim{12}, dim{64}});
  desc.dst.tail = roll.pick(tails);
  return desc;
}

block_values random_blocks(dice& roll, data_type type) {
  constexpr std::array<dim, 8> extents{automatic, automatic, 1, 1, 2, 5, 16, 32};
  return {type, roll.pick(extents), roll.pick(extents), roll.one_in(4)};
}

void change_types(dice& roll, transform_desc& desc) {
  desc.src.type = roll.pick(all_types);
  desc.dst.type = roll.one_in(4) ? desc.src.type : roll.pick(all_types);
  desc.dst.k_align = roll.pick(std::array{automatic, dim{16}, dim{48}});
  if (element_bits(desc.src.type) == 4) desc.src.nibbles = roll.pick(nibble_orders);
  if (element_bits(desc.dst.type) == 4) desc.dst.nibbles = roll.pick(nibble_orders);
}

void change_group(dice& roll, transform_desc& desc) { desc.dst.k_group = dim{1} << roll.below(5); }

void add_k_blocks(dice& roll, transform_desc& desc) {
  const dim steps = 1 + roll.below(12);
  desc.dst.k_block = steps * resolve(desc).k_align;
  desc.dst.last_block = roll.pick(std::array{block_tail::shortened, block_tail::full_stride});
}

void add_interleave(dice& roll, transform_desc& desc) {
  desc.dst.column_interleave = roll.pick(std::array<dim, 4>{2, 3, 4, 8});
}

void add_scales(dice& roll, transform_desc& desc) {
  desc.scales = random_blocks(roll, roll.pick(std::array{data_type::f32, data_type::f16,
                                                         data_type::bf16, data_type::f8_e8m0}));
}

void add_zero_points(dice& roll, transform_desc& desc) {
  desc.zero_points = random_blocks(roll, roll.pick(all_types));
}

void add_sums(dice& roll, transform_desc& desc) {
  desc.column_sums = true;
  desc.sums_factor = roll.pick(std::array{1, 128, -3});
  desc.dst.sums_at = roll.pick(
      std::array{sums_place::own_array, sums_place::after_each_panel, sums_place::before_data});
}

void add_gather(dice& roll, transform_desc& desc) {
  desc.gather = roll.pick(std::array{index_type::s32, index_type::s64});
}

void make_unpack(dice& /*roll*/, transform_desc& desc) { desc = inverse(desc); }

void make_convert_packed(dice& /*roll*/, transform_desc& desc) {
  desc.kind = transform_kind::convert_packed;
  desc.src.ld = automatic;
}

void widen_panel_stride(dice& roll, transform_desc& desc) {
  const dim gap = roll.below(70);
  desc.dst.panel_stride = resolve(desc).panel_stride + gap;
}

struct variation {
  void (*apply)(dice&, transform_desc&);
  dim percent;  // How often it is tried. Those that are often refused are tried more.
};

constexpr std::array<variation, 11> variations{{{change_types, 85},
                                                {change_group, 35},
                                                {add_k_blocks, 20},
                                                {add_interleave, 30},
                                                {add_scales, 25},
                                                {add_zero_points, 20},
                                                {add_sums, 45},
                                                {add_gather, 20},
                                                {make_convert_packed, 12},
                                                {widen_panel_stride, 30},
                                                {make_unpack, 25}}};

// Floats whose scales are found.
transform_desc quantizing(dice& roll) {
  using enum data_type;
  transform_desc desc = plain_packing(roll);
  desc.src.type = roll.pick(std::array{f32, f16, bf16});
  const data_type type = roll.pick(std::array{s4, s4, u4, s8, u8, f8_e4m3, f8_e5m2, f4_e2m1});
  desc.dst.type = type;
  desc.dst.k_align = roll.pick(std::array{automatic, dim{48}});
  desc.dst.tail = roll.pick(std::array{column_tail::untouched, column_tail::zero_filled});
  desc.dst.scales = {roll.pick(std::array{dim{32}, dim{32}, dim{64}, automatic}),
                     roll.pick(std::array{f32, f16, bf16, f8_e8m0}),
                     type == u4 || type == u8 || ((type == s4 || type == s8) && roll.one_in(2))};
  return desc;
}

void give_scales(dice& roll, transform_desc& desc) {
  const group_scales stored = desc.dst.scales.value_or(group_scales{});
  desc.scales = block_values{stored.type, stored.k, 1};
  if (stored.zero_points) desc.zero_points = block_values{desc.dst.type, stored.k, 1};
  if (!roll.one_in(3)) desc.src.type = desc.dst.type;
}

void read_other_format(dice& roll, transform_desc& desc) {
  const group_scales stored = desc.dst.scales.value_or(group_scales{});
  const int bits = element_bits(desc.dst.type);
  const dim k = (desc.k / 32 + 1) * 32;
  const dim n = desc.n / 8 * 8;
  const dim format = roll.below(4);
  if (format == 0) desc = presets::gguf_weights(desc.dst.type, k, n, desc.dst);
  if (format == 1) desc = presets::gptq_weights(bits, k, n, stored, desc.dst);
  if (format == 2) desc = presets::awq_weights(desc.k, n, stored, desc.dst);
  if (format == 3) desc = presets::compressed_tensors_weights(bits, desc.k, n, stored, desc.dst);
}

void make_look_up(dice& roll, transform_desc& desc) {
  desc.dst = resolve(desc);
  desc.src = {desc.src.type, source_order::n_by_k};
  desc.kind = transform_kind::look_up;
  add_gather(roll, desc);
}

// A layout with scales gets one of these.
constexpr std::array scaled_variations{widen_panel_stride, widen_panel_stride, add_gather,
                                       give_scales,        read_other_format,  read_other_format,
                                       make_unpack,        make_look_up};

// The library's own rules decide what goes together.
void vary_if_valid(dice& roll, void (*change)(dice&, transform_desc&), transform_desc& desc) try {
  transform_desc varied = desc;
  change(roll, varied);
  resolve(varied);
  desc = varied;
} catch (const error&) {
  return;
}

// An empty matrix for each kernel that only copies.
std::vector<transform_desc> copying_kinds() {
  std::vector<transform_desc> kinds;
  for (const data_type type : moved_types) {
    for (const source_order order : orders) {
      // Each width up to 64 has a kernel of its own, and the wider ones share another.
      for (const dim width : {16, 32, 48, 64, 128})
        kinds.push_back({0, 0, {type, order}, {.type = type, .panel_width = width}});
    }
  }
  return kinds;
}

void for_each_large(dice& roll, dim count,
                    const std::function<void(const transform_desc&)>& visit) {
  std::vector<transform_desc> kinds = copying_kinds();
  for (const char* fields : large_stages) {
    kinds.push_back(parse_transform_desc(std::string("k=0 n=0 dst.panel_width=32 ") + fields));
  }
  for (; count > 0 && !kinds.empty(); --count) {
    const auto drawn = kinds.begin() + roll.below(std::ssize(kinds));
    transform_desc desc = *drawn;
    kinds.erase(drawn);
    desc.k = 1000 + roll.below(100);
    desc.n =
        large_bytes * 8 / element_bits(desc.dst.scales ? desc.src.type : desc.dst.type) / desc.k;
    visit(desc);
  }
}

}  // namespace

void for_each_in_sweep(dim seed, dim cases,
                       const std::function<void(const transform_desc&)>& visit) {
  dice roll(seed);
  std::vector<transform_desc> not_yet_seen = copying_kinds();
  for (dim i = 0; i < cases; ++i) {
    transform_desc desc = plain_packing(roll);
    // Plain packing has the most routes of its own, so it keeps a third of the cases.
    if (i % 6 == 5) {
      desc = quantizing(roll);
      vary_if_valid(roll, roll.pick(scaled_variations), desc);
    } else if (i % 3 != 0) {
      for (const variation& change : variations) {
        if (roll.below(100) < change.percent) vary_if_valid(roll, change.apply, desc);
      }
    } else if (!not_yet_seen.empty()) {
      // These are the kernels that most programs run, so chance must not miss one.
      desc = not_yet_seen.back();
      not_yet_seen.pop_back();
      desc.k = 1 + roll.below(100);
      desc.n = desc.dst.panel_width + roll.below(100);
    } else if (roll.one_in(3)) {
      widen_panel_stride(roll, desc);
    }
    visit(desc);
  }
  for_each_large(roll, cases / cases_for_each_large, visit);
}

}  // namespace tilepack::cli
