// What holds for every valid multiplication.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <tuple>
#include <vector>

#include "tests/property/for_all_cases.hpp"
#include "tests/support/check_product.hpp"
#include "tests/support/each_multiply_isa.hpp"
#include "tests/support/float_fields.hpp"
#include "tests/support/only_named.hpp"

namespace tilepack::test {
namespace {

using byte_vector = std::vector<std::uint8_t>;

// The valid products that are one step simpler.
std::vector<product_case> simpler_products(const product_case& call) {
  std::vector<product_case> simpler;
  const auto step = [&]() -> product_case& { return simpler.emplace_back(call); };
  if (call.batch_size != automatic) step().batch_size = automatic;
  if (call.deferred) step().deferred = false;
  if (call.desc.accumulate) step().desc.accumulate = false;
  if (call.range.m_end != automatic) {
    step().range = {};
    return simpler;
  }
  for (dim gemm_desc::*extent : {&gemm_desc::m, &gemm_desc::n, &gemm_desc::k}) {
    for (dim less = call.desc.*extent / 2; less > 0; less /= 2) step().desc.*extent -= less;
  }
  return simpler;
}

}  // namespace
}  // namespace tilepack::test

template <>
struct rc::Arbitrary<tilepack::test::product_case> {
  static Gen<tilepack::test::product_case> arbitrary() {
    return [](Random random, int size) {
      using namespace tilepack::test;
      case_source source(random.next());
      return shrinkable::shrinkRecur(any_product(source, 8 + size), [](const product_case& call) {
        return seq::fromContainer(simpler_products(call));
      });
    };
  }
};

namespace tilepack::test {
namespace {

// Floats are whole, so that their sums are the same in any order.
byte_vector small_numbers(std::size_t bytes, data_type type, case_source& random) {
  const auto size = static_cast<std::size_t>(element_bits(type) / 8);
  byte_vector elements(bytes);
  for (std::size_t at = 0; at < bytes; at += size) {
    const dim number = random.between(1, 15);
    const std::uint32_t bits = whole_element(float_fields_of(type) ? number - 8 : number, type);
    std::memcpy(&elements[at], &bits, size);
  }
  return elements;
}

byte_vector make_b(const product_case& call, case_source& random) {
  const transform_desc desc = call.b_desc();
  byte_vector plain = small_numbers(transform::source_bytes(desc), desc.src.type, random);
  if (call.plain_b) return plain;
  byte_vector packed(transform::required_bytes(desc));
  // Sums with scales that are found would depend on their order, so all are 1.
  transform_desc with_ones = desc;
  if (desc.dst.scales) with_ones.scales = block_values{desc.dst.scales->type, automatic, automatic};
  const std::uint32_t one = desc.dst.scales && desc.dst.scales->type != data_type::f8_e8m0
                                ? whole_element(1, desc.dst.scales->type)
                                : 127;
  transform(with_ones, {isa::reference})
      .execute(
          {.src = plain.data(), .dst = packed.data(), .scales = desc.dst.scales ? &one : nullptr});
  return packed;
}

// C after a call for each range, on data that depends on the case alone.
byte_vector c_after(const product_case& call, const std::vector<gemm_range>& ranges, isa ceiling) {
  const multiplication product = create(call, {ceiling});
  case_source random(call.data_seed);
  const byte_vector a = small_numbers(product.sizes().a_bytes, call.desc.a_type, random);
  const byte_vector b = make_b(call, random);
  byte_vector c = small_numbers(product.sizes().c_bytes, call.desc.c_type, random);
  byte_vector scratch(product.scratch_bytes());

  // They differ by row or column, because a range must not move them.
  std::vector<std::int32_t> integers;
  std::vector<std::int32_t> multipliers;
  std::vector<float> floats;
  for (dim column = 0; column <= std::max(call.desc.m, call.desc.n); ++column) {
    integers.push_back(static_cast<std::int32_t>(random.between(0, 7)));
    multipliers.push_back(static_cast<std::int32_t>(random.between(1 << 28, 1 << 30)));
    floats.push_back(static_cast<float>(random.between(1, 16)) / 64);
  }
  const byte_vector second = small_numbers(product.sizes().second_bytes, data_type::bf16, random);
  gemm_args args{a.data(), b.data(), c.data(), scratch.data()};
  args.output = {.a_zero_point = 3,
                 .column_sums = integers.data(),
                 .b_zero_points = integers.data(),
                 .bias = integers.data(),
                 .multipliers = multipliers.data(),
                 .shifts = integers.data(),
                 .scales = floats.data(),
                 .clamp_min = -100,
                 .row_scales = floats.data(),
                 .row_zero_points = integers.data(),
                 .second = second.data()};
  if (call.desc.output.bias == bias_type::f32) args.output.bias = floats.data();
  args.output = only_named(call.desc, args.output);

  for (const gemm_range& range : ranges) {
    args.range = range;
    const auto seen = run_on_machine(ceiling, [&] { product.execute(args, product.sizes(args)); });
    if (seen) RC_ASSERT(seen->fault == std::string());
  }
  return c;
}

// Which range to cut in two, whether between rows, and where. The numbers wrap.
using cut = std::tuple<std::uint8_t, bool, std::uint8_t>;

std::vector<gemm_range> cut_into_ranges(const gemm_desc& desc, const std::array<cut, 4>& cuts) {
  std::vector<gemm_range> ranges{{0, desc.m, 0, desc.n}};
  for (const auto& [which, between_rows, where] : cuts) {
    gemm_range& first = ranges[which % ranges.size()];
    gemm_range second = first;
    if (between_rows) {
      second.m_begin = first.m_end = first.m_begin + where % (first.m_end - first.m_begin + 1);
    } else {
      second.n_begin = first.n_end = first.n_begin + where % (first.n_end - first.n_begin + 1);
    }
    ranges.push_back(second);
  }
  return ranges;
}

TILEPACK_EACH_MULTIPLY_ISA(AnyProduct);

TEST_P(AnyProduct, EqualsTheReferenceBetweenGuardPages) {
  for_all_cases([](const product_case& given) {
    const std::string fault = first_fault(given, GetParam());
    if (!fault.empty()) RC_FAIL(fault);
  });
}

TEST_P(AnyProduct, InRangesEqualsTheWhole) {
  for_all_cases([](const product_case& given, const std::array<cut, 4>& cuts) {
    const byte_vector whole = c_after(given, {gemm_range{}}, GetParam());
    if (c_after(given, cut_into_ranges(given.desc, cuts), GetParam()) != whole)
      RC_FAIL("C differs");
  });
}

}  // namespace
}  // namespace tilepack::test
