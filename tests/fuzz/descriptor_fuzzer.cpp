// An invalid call may only throw `error`. A valid one must work on every instruction set.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/fuzz/is_accepted.hpp"
#include "tests/fuzz/raw_call.hpp"
#include "tests/fuzz/require.hpp"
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

void check_sizes(const transform_desc& fixed) {
  const std::size_t required = transform::required_bytes(fixed);
  require(required <= transform::padded_bytes(fixed), "padded_bytes is short for ", fixed);
  require((required == 0) == (fixed.k == 0 || fixed.n == 0), required, " bytes for ", fixed);

  const transform_desc resolved{fixed.k, fixed.n, fixed.src, resolve(fixed)};
  require(transform::required_bytes(resolved) == required, "resolve() resizes ", fixed);
  if (required == 0) return;
  const auto last = static_cast<std::size_t>(element_offset(fixed, fixed.k - 1, fixed.n - 1));
  require(last < required / static_cast<std::size_t>(element_bits(fixed.dst.type) / 8),
          "the last element lies outside ", fixed);
}

unsigned deferred_fields(const transform_desc& desc) {
  const auto flag = [](dim field, unsigned which) { return field == at_run_time ? which : 0; };
  return flag(desc.k, test::defer_k) | flag(desc.n, test::defer_n) |
         flag(desc.src.ld, test::defer_src_ld) | flag(desc.dst.ld, test::defer_dst_ld) |
         flag(desc.dst.panel_stride, test::defer_panel_stride);
}

void check_call(const raw_call& call, const transform& packer) {
  const transform_args args{nullptr, nullptr, call.shape, call.window.value_or(matrix_window{})};
  std::size_t required = 0;
  const bool is_valid = is_accepted([&] { required = packer.required_bytes(args); });
  const bool needs_no_buffer = is_valid && required == 0 && packer.column_sums_bytes(args) == 0;
  require(is_accepted([&] { packer.execute(args, 0, 0); }) == needs_no_buffer,
          "execute() and required_bytes() disagree on null buffers for ", call.desc);
  if (!is_valid) return;

  const transform_desc fixed = with_shape(call.desc, call.shape);
  check_sizes(fixed);
  require(required <= transform::required_bytes(fixed) &&
              packer.source_bytes(args) <= transform::source_bytes(fixed),
          "a window is larger than ", fixed);
  if (std::max(transform::required_bytes(fixed), transform::source_bytes(fixed)) >
      largest_run_bytes) {
    return;
  }
  const std::string fault =
      test::first_fault({fixed, deferred_fields(call.desc), call.window, call.misalignment_bytes},
                        packer.selected_isa());
  require(fault.empty(), fault);
}

void check_input(std::string_view input) {
  raw_call call;
  if (!is_accepted([&] { call = decode_call(input); })) return;
  const bool is_valid = is_accepted([&] { resolve(call.desc); });
  check_text(call.desc, is_valid);
  for (const isa level : levels) {
    if (!is_valid) {
      require(!is_accepted([&] { return transform(call.desc, {level}); }),
              "only resolve() refuses ", call.desc);
      continue;
    }
    const transform packer(call.desc, {level});
    require(packer.selected_isa() == level, "no ", level, " kernel for ", call.desc);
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
