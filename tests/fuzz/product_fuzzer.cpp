// An invalid multiplication may only throw `error`. A valid one must work on every instruction set.
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tests/fuzz/is_accepted.hpp"
#include "tests/fuzz/raw_product.hpp"
#include "tests/fuzz/require.hpp"
#include "tests/support/check_product.hpp"

namespace tilepack::fuzz {
namespace {

constexpr std::array levels{isa::avx2,        isa::avx2_vnni,   isa::avx512,
                            isa::avx512_vnni, isa::avx512_bf16, isa::amx};

// Takes the call as far as it goes without buffers. Returns whether it is valid.
bool check_queries(const raw_product& raw, isa level) {
  const test::product_case& call = raw.call;
  std::optional<multiplication> product;
  is_accepted([&] { product = create(call, {level}); });
  if (!product) return false;
  const multiplication& made = *product;
  require(made.selected_isa() == test::expected_isa(call.desc, level), "no ", level, " kernel for ",
          call);

  const gemm_args args{.shape = raw.shape, .range = call.range, .batch_size = call.batch_size};
  gemm_sizes sizes;
  const bool is_valid = is_accepted([&] { sizes = made.sizes(args); });
  require(sizes.scratch_bytes <= made.scratch_bytes(), "scratch_bytes() is short for ", call);
  const bool needs_no_buffer = is_valid && sizes.c_bytes == 0 && call.batch_size <= 0;
  require(is_accepted([&] { made.execute(args, sizes); }) == needs_no_buffer,
          "execute() and sizes() disagree on null buffers for ", call);
  return is_valid;
}

void check_input(std::string_view input) {
  const raw_product raw = decode_product(input);
  const bool is_valid = check_queries(raw, isa::reference);
  require(is_valid || !raw.is_intact, "refused ", raw.call);
  for (const isa level : levels) {
    // A level that adds nothing for these types would repeat the one below.
    if (is_valid && test::expected_isa(raw.call.desc, level) != level) continue;
    require(check_queries(raw, level) == is_valid, level, " and the reference disagree on ",
            raw.call);
    if (!raw.is_intact) continue;
    const std::string fault = test::first_fault(raw.call, level);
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
