#include "tests/support/random_stages.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

using enum data_type;

bool is_wide_float(data_type type) { return type == f32 || type == f16 || type == bf16; }
bool is_narrow_float(data_type type) {
  return type == f8_e4m3 || type == f8_e5m2 || type == f4_e2m1;
}
bool is_int8(data_type type) { return type == s8 || type == u8; }
bool is_only_moved(data_type type) { return type == s32 || type == f8_e8m0; }
bool is_nibble(data_type type) { return element_bits(type) == 4; }

bool suits(data_type from, data_type to, unsigned features) {
  const auto has = [&](unsigned any) { return (features & any) != 0; };
  const bool has_nibbles = is_nibble(from) || is_nibble(to);
  const bool may_convert =
      has(with_conversion | with_scaling) || (has(with_nibbles) && has(with_sums));
  if (!is_convertible(from, to)) return false;
  if (from == to ? has(with_conversion) : !may_convert) return false;
  if (has(with_nibbles) ? !has_nibbles : has_nibbles && !may_convert) return false;
  return (!has(with_scaling) || takes_scales(from, to)) && (!has(with_sums) || is_int8(to)) &&
         (!has(with_unpack) || is_lossless(from, to));
}

block_values any_blocks(case_source& random, const transform_desc& desc, data_type type) {
  const auto extent = [&] {
    const dim any =
        random.one_of<dim>({automatic, automatic, 1, 1, 2, 16, 32, 128, random.between(2, 40)});
    return any > 1 && is_nibble(desc.dst.type) ? round_up(any, 2) : any;
  };
  block_values values{type, extent(), extent()};
  values.transposed = desc.gather == index_type::none && random.one_in(3);
  if (desc.k != 0 && desc.n != 0 && random.one_in(3)) {
    const bool rows_are_k = (desc.src.order == source_order::k_by_n) != values.transposed;
    const dim length = rows_are_k ? desc.n : desc.k;
    const dim block = or_default(rows_are_k ? values.n : values.k, length);
    values.ld = (length + block - 1) / block + random.between(0, 5);
  }
  return values;
}

void choose_scaling(case_source& random, transform_desc& desc) {
  if (!is_narrow_float(desc.dst.type) && random.one_in(2)) {
    desc.zero_points =
        any_blocks(random, desc, random.one_of({f32, f16, bf16, s32, s8, u8, s4, u4}));
    if (random.one_in(4)) return;
  }
  const data_type type = random.one_of({f32, f32, f16, bf16, f8_e8m0, f8_e4m3});
  desc.scales =
      desc.zero_points && random.one_in(2) ? desc.zero_points : any_blocks(random, desc, type);
  desc.scales->type = type;
}

void choose_sums(case_source& random, transform_desc& desc, unsigned features) {
  desc.column_sums = true;
  desc.sums_factor =
      random.one_of({1, 1, 128, -128, -1, 0, 77777777, std::numeric_limits<std::int32_t>::min()});
  if (desc.kind == transform_kind::convert_packed) return;
  desc.dst.sums_at = random.one_of({sums_place::own_array, sums_place::before_data});
  if ((features & with_k_blocks) == 0 && random.one_in(3))
    desc.dst.sums_at = sums_place::after_each_panel;
}

}  // namespace

bool is_convertible(data_type from, data_type to) {
  if (from == to) return true;
  if (is_only_moved(from) || is_only_moved(to)) return false;
  return is_wide_float(from) || is_wide_float(to) || (is_int8(from) && is_int8(to)) ||
         (is_nibble(from) && to == s8);
}

bool is_lossless(data_type from, data_type to) {
  if (from == to) return true;
  if (!is_convertible(from, to)) return false;
  if (is_wide_float(from)) return to == f32;
  return from != f4_e2m1 || to != s8;
}

bool takes_scales(data_type from, data_type to) {
  return is_convertible(from, to) && !is_only_moved(from) &&
         (is_wide_float(from) || element_bits(from) != element_bits(to));
}

std::pair<data_type, data_type> types_for(case_source& random, unsigned features) {
  std::vector<std::pair<data_type, data_type>> pairs;
  for (const data_type from : all_types) {
    for (const data_type to : all_types) {
      if (suits(from, to, features)) pairs.emplace_back(from, to);
    }
  }
  return pairs.begin()[random.between(0, std::ssize(pairs) - 1)];
}

transform_desc with_stages(case_source& random, transform_desc desc, unsigned features) {
  const auto has = [&](feature one) { return (features & one) != 0; };
  const auto any_order = [&] {
    return random.one_of({nibble_order::low_first, nibble_order::high_first});
  };
  if (has(with_packed_source)) desc.kind = transform_kind::convert_packed;
  if (has(with_unpack)) {
    desc.kind = transform_kind::unpack;
    dim& row_length = desc.src.order == source_order::k_by_n ? desc.n : desc.k;
    if (is_nibble(desc.src.type)) row_length = round_up(row_length, 2);
  }
  if (has(with_any_group)) desc.dst.k_group = random.one_of<dim>({1, 2, 4, 8, 16});
  if (is_nibble(desc.src.type) || is_nibble(desc.dst.type)) {
    desc.src.nibbles = any_order();
    desc.dst.nibbles = any_order();
  }
  if (has(with_gather)) desc.gather = random.one_of({index_type::s32, index_type::s64});
  if (has(with_scaling)) choose_scaling(random, desc);
  if (has(with_sums)) choose_sums(random, desc, features);
  return desc;
}

}  // namespace tilepack::test
