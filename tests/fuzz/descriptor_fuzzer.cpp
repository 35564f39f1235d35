// An invalid call may only throw `error`. A valid one must work on every instruction set.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tests/fuzz/is_accepted.hpp"
#include "tests/fuzz/raw_call.hpp"
#include "tests/fuzz/require.hpp"
#include "tests/support/buffers.hpp"
#include "tests/support/check_pack.hpp"

namespace tilepack::fuzz {
namespace {

constexpr std::array levels{isa::reference, isa::avx2, isa::avx512, isa::avx512_bf16};

// Beyond the simulated CPU's last cache, so that the plans for large matrices run too.
constexpr std::size_t largest_run_bytes = 24 << 10;

void check_text(const transform_desc& desc, bool is_valid) {
  transform_desc parsed;
  const bool parses = is_accepted([&] { parsed = parse_transform_desc(to_string(desc)); });
  require(parses ? parsed == desc : !is_valid, "the text does not give back ", desc);
}

// The size of the packed matrix, whichever way it is used.
void check_sizes(transform_desc fixed) {
  fixed.kind = transform_kind::pack;
  fixed.gather = index_type::none;
  fixed.src = {fixed.dst.type};
  fixed.scales = fixed.zero_points = std::nullopt;
  const std::size_t required = transform::required_bytes(fixed);
  require(required <= transform::padded_bytes(fixed), "padded_bytes is short for ", fixed);
  require((required == 0) == (fixed.k == 0 || fixed.n == 0), required, " bytes for ", fixed);

  transform_desc resolved = fixed;
  resolved.dst = resolve(fixed);
  require(transform::required_bytes(resolved) == required, "resolve() resizes ", fixed);
  if (required == 0) return;
  const dim last = element_offset(fixed, fixed.k - 1, fixed.n - 1);
  const dim bits = element_bits(fixed.dst.type);
  require(static_cast<std::size_t>(bits == 4 ? last / 2 : last * (bits / 8)) < required,
          "the last element lies outside ", fixed);
}

void check_inverse(const transform_desc& desc) {
  transform_desc undoing;
  if (!is_accepted([&] { undoing = inverse(desc); })) return;
  require(inverse(undoing) == desc, "inverse() twice does not give back ", desc);
}

unsigned deferred_fields(const transform_desc& desc) {
  const auto flag = [](dim field, unsigned which) { return field == at_run_time ? which : 0; };
  return flag(desc.k, test::defer_k) | flag(desc.n, test::defer_n) |
         flag(desc.src.ld, test::defer_src_ld) | flag(desc.dst.ld, test::defer_dst_ld) |
         flag(desc.dst.panel_stride, test::defer_panel_stride);
}

// Whether the harness can make data for the call, and soon.
bool is_runnable(const test::pack_case& call, const transform_bytes& sizes) {
  const transform_desc& desc = call.desc;
  std::size_t largest = transform::padded_bytes(desc);
  for (const test::buffer_row& row : test::all_buffers)
    largest = std::max(largest, sizes.*row.size);
  if (largest > largest_run_bytes) return false;
  if (desc.gather == index_type::none) return true;
  const dim rows = desc.src.order == source_order::k_by_n ? desc.k : desc.n;
  return call.source_rows >= (desc.kind == transform_kind::unpack ? rows : 1);
}

void check_window_sizes(const transform& packer, transform_args args,
                        const transform_bytes& sizes) {
  args.window = {};
  args.plain_is_window = false;
  transform_bytes whole;
  // A window may be valid where the whole is too large, or would end in mid-byte.
  if (!is_accepted([&] { whole = packer.buffer_bytes(args); })) return;
  for (const test::buffer_row& row : test::all_buffers) {
    require(sizes.*row.size <= whole.*row.size, "a window needs more ", row.name, " than ",
            packer.desc());
  }
}

void check_call(const raw_call& call, const transform& packer) {
  transform_args args{nullptr, nullptr, call.shape, call.window.value_or(matrix_window{})};
  args.source_rows = call.source_rows;
  args.plain_is_window = call.plain_is_window;
  transform_bytes sizes;
  const bool is_valid = is_accepted([&] { sizes = packer.buffer_bytes(args); });
  const bool needs_no_buffer = is_valid && (sizes.src | sizes.dst | sizes.column_sums) == 0;
  require(is_accepted([&] { packer.execute(args, transform_bytes{}); }) == needs_no_buffer,
          "execute() and buffer_bytes() disagree on null buffers for ", call.desc);
  if (!is_valid) return;
  check_window_sizes(packer, args, sizes);

  // A run-time src.ld need only suit the window, if the plain buffer holds no more.
  transform_desc fixed;
  const bool has_whole = is_accepted([&] { fixed = with_shape(call.desc, call.shape); });
  require(has_whole || call.plain_is_window, "only with_shape() refuses a shape of ", call.desc);
  if (!has_whole) return;
  check_sizes(fixed);
  const test::pack_case run{fixed,
                            deferred_fields(call.desc),
                            call.window,
                            call.misalignment_bytes,
                            call.plain_is_window,
                            call.source_rows,
                            call.data_seed};
  if (!is_runnable(run, sizes)) return;
  const std::string fault = test::first_fault(run, packer.selected_isa());
  require(fault.empty(), fault);
}

void check_input(std::string_view input) {
  raw_call call;
  if (!is_accepted([&] { call = decode_call(input); })) return;
  if (call.desc.dst.scales) return;  // scaled_fuzzer.cpp has those
  const bool is_valid = is_accepted([&] { resolve(call.desc); });
  check_text(call.desc, is_valid);
  check_inverse(call.desc);
  for (const isa level : levels) {
    if (!is_valid) {
      require(!is_accepted([&] { return transform(call.desc, {level}); }),
              "only resolve() refuses ", call.desc);
      continue;
    }
    const transform packer(call.desc, {level});
    require(packer.selected_isa() == level, "no ", level, " kernel for ", call.desc);
    call.desc = packer.desc();  // with implied types named
    check_call(call, packer);
  }
}

}  // namespace
}  // namespace tilepack::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tilepack::fuzz::check_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
