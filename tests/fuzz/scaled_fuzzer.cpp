// Calls on layouts with scales. An invalid one may only throw `error`, and a valid one must work on
// every instruction set.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/fuzz/is_accepted.hpp"
#include "tests/fuzz/raw_values.hpp"
#include "tests/fuzz/require.hpp"
#include "tests/support/scaled_case.hpp"

namespace tilepack::fuzz {
namespace {

constexpr dim largest_valid_extent = 70;
constexpr std::size_t largest_run_bytes = 48 << 10;

void overwrite_an_array(block_values& values, test::case_source& source) {
  if (source.one_in(3)) return overwrite(&values.type, source);
  overwrite(source.one_of({&values.k, &values.n, &values.ld}), source);
}

void overwrite_a_field(test::scaled_case& call, group_scales& scales, test::case_source& source) {
  transform_desc& desc = call.desc;
  matrix_window& window = call.args.window;
  switch (source.between(0, 9)) {
    case 0:
      return overwrite(source.one_of({&desc.src.type, &desc.dst.type, &scales.type}), source);
    case 1:
      return source.one_in(2) ? overwrite(&desc.src.format, source)
                              : overwrite(&desc.src.order, source);
    case 2:
      return source.one_in(2) ? overwrite(&desc.kind, source) : overwrite(&desc.gather, source);
    case 3: {
      bool& flag = *source.one_of({&scales.zero_points, &call.args.plain_is_window});
      flag = !flag;
      return;
    }
    case 4: {
      auto& values = source.one_in(2) ? desc.scales : desc.zero_points;
      if (source.one_in(4)) return values.reset();
      return overwrite_an_array(values ? *values : values.emplace(), source);
    }
    case 5:
      return overwrite(source.one_of({&window.k_begin, &window.k_end, &window.n_begin,
                                      &window.n_end, &call.args.source_rows}),
                       source);
    default:
      return overwrite(source.one_of({&desc.k, &desc.n, &desc.src.ld, &scales.k, &desc.dst.k_group,
                                      &desc.dst.panel_width, &desc.dst.ld, &desc.dst.panel_stride,
                                      &desc.dst.k_align}),
                       source);
  }
}

// Whether the harness can make data for the call, and soon.
bool is_runnable(const test::scaled_case& call, const transform_bytes& sizes) {
  const transform_desc& desc = call.desc;
  const std::size_t largest = std::max({sizes.src, sizes.dst, sizes.scales, sizes.zero_points});
  if (largest > largest_run_bytes || desc.dst.panel_width < 1 || sizes.dst == 0) return false;
  if (desc.src.ld == at_run_time || desc.dst.ld == at_run_time ||
      desc.dst.panel_stride == at_run_time) {
    return false;
  }
  const dim rows = desc.src.order == source_order::k_by_n ? desc.k : desc.n;
  return desc.gather == index_type::none ||
         (call.args.source_rows >= rows && call.args.source_rows < dim{largest_run_bytes});
}

void check_input(std::string_view input) {
  using enum test::scaled_job;
  test::case_source source = choices_from(input);
  test::scaled_case call =
      any_scaled_case(source, source.one_of({finding, given, importing, unpacking, looking_up}),
                      largest_valid_extent);
  group_scales scales = call.desc.dst.scales.value_or(group_scales{});
  call.defers_shape = call.defers_shape && input.empty();
  while (!input.empty()) overwrite_a_field(call, scales, source);
  call.desc.dst.scales = scales;

  transform_bytes sizes;
  const bool constructs = is_accepted([&] { return transform(call.desc, {isa::reference}); });
  if (constructs) {
    require(parse_transform_desc(to_string(call.desc)) == call.desc, "the text does not give back ",
            call.desc);
    call.desc = transform(call.desc, {isa::reference}).desc();  // with implied types named
  }
  const bool is_valid = constructs && is_accepted([&] {
                          sizes = transform(call.desc, {isa::reference}).buffer_bytes(call.args);
                        });
  for (const isa level : {isa::avx2, isa::avx512, isa::avx512_bf16}) {
    require(is_accepted([&] { return transform(call.desc, {level}); }) == constructs,
            "the levels disagree on ", call.desc);
    if (!is_valid || !is_runnable(call, sizes)) continue;
    const std::string fault = first_fault(call, level);
    require(fault.empty(), fault);
  }
}

}  // namespace
}  // namespace tilepack::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tilepack::fuzz::check_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
