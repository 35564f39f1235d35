// Each stage gives what a longer way round gives.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/property/for_all_cases.hpp"
#include "tests/support/case_data.hpp"
#include "tests/support/each_isa.hpp"
#include "tests/support/elements.hpp"
#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

using byte_list = std::vector<std::uint8_t>;

buffer_contents data_for(const pack_case& call) {
  return test::data_for(call, footprints_of(call));
}

void assert_same_results(const buffer_contents& actual, const buffer_contents& expected) {
  for (const buffer which : {dst_buffer, sums_buffer}) {
    const byte_list& bytes = actual[which];
    RC_ASSERT(bytes.size() == expected[which].size());
    const auto [is, should_be] = std::mismatch(bytes.begin(), bytes.end(), expected[which].begin());
    if (is == bytes.end()) continue;
    RC_FAIL(byte_of(is - bytes.begin(), which) + " is " + std::to_string(*is) + ", not " +
            std::to_string(*should_be));
  }
}

// The plain matrix that `to` reads, holding the elements of its window that `from` reads.
byte_list plain_copy(const pack_case& from, byte_list& src, const pack_case& to) {
  const call_formula old_place(from);
  const call_formula new_place(to);
  byte_list copy(footprints_of(to)[src_buffer].bytes);
  const element_view read(src.data(), from.desc.src.type, from.desc.src.nibbles);
  const element_view written(copy.data(), to.desc.src.type, to.desc.src.nibbles);
  each_element(new_place.window, [&](position at, dim) {
    const dim offset = from.desc.kind == transform_kind::convert_packed
                           ? old_place.packed.offset(at.k, at.n)
                           : old_place.plain_offset(old_place.in_buffer(at));
    written.set(new_place.plain_offset(at), read.get(offset));
  });
  return copy;
}

// Gives each gathered row values of its own, so that they no longer go by the row in the buffer.
void gather_values(const call_formula& call, std::optional<block_values>& values,
                   byte_list& bytes) {
  if (!values) return;
  block_values by_row = *values;
  (call.rows_are_k() ? by_row.k : by_row.n) = 1;
  byte_list copy(
      bytes_for(call.value_offset(by_row, {call.desc.k - 1, call.desc.n - 1}) + 1, by_row.type));
  const element_view read(bytes.data(), by_row.type);
  const element_view written(copy.data(), by_row.type);
  each_element(call.window, [&](position at, dim) {
    written.set(call.value_offset(by_row, at),
                read.get(call.value_offset(*values, call.in_buffer(at))));
  });
  values = by_row;
  bytes = std::move(copy);
}

// A conversion quiets NaNs. Those of f8_e5m2 have one bit of payload, which is lost.
bool survived_conversion(data_type type, std::uint32_t before, std::uint32_t after) {
  if (type == data_type::f16 && (before & 0x7FFF) > 0x7C00) return after == (before | 0x200);
  if (type == data_type::bf16 && (before & 0x7FFF) > 0x7F80) return after == (before | 0x40);
  if (type == data_type::f8_e5m2 && (before & 0x7F) > 0x7C)
    return after == ((before & 0x80) | 0x7E);
  return after == before;
}

// The same matrix in a layout that stays put while it grows.
pack_case growable(pack_case call) {
  transform_desc& desc = call.desc;
  desc.gather = index_type::none;
  if (desc.dst.tail == column_tail::narrowed) desc.dst.tail = column_tail::untouched;
  if (desc.dst.sums_at == sums_place::before_data) desc.dst.sums_at = sums_place::own_array;
  if (desc.dst.k_block != automatic) desc.dst.last_block = block_tail::full_stride;
  desc.dst.k_block_stride = automatic;
  for (std::optional<block_values>* values : {&desc.scales, &desc.zero_points}) {
    if (*values) *values = block_values{(*values)->type, (*values)->k, (*values)->n};
  }
  desc.dst = resolve(desc);
  return call;
}

class stage_property : public each_isa {
 protected:
  // Over whole matrices that have elements. Windows have a property of their own.
  static void for_cases_with(unsigned features, const std::function<void(pack_case)>& property) {
    const auto on_whole_matrix = [&] {
      pack_case given = *cases_with(features);
      RC_PRE(given.desc.k != 0 && given.desc.n != 0);
      given.window.reset();
      given.plain_is_window = false;
      property(given);
    };
    for_all_cases(on_whole_matrix, 1200);
  }

  static buffer_contents after(const pack_case& call, buffer_contents buffers) {
    transform_bytes sizes;
    for (const buffer_row& row : all_buffers) sizes.*row.size = buffers[row.which].size();
    const transform packer = make(call.desc_to_create());
    const auto seen =
        run_on_machine(GetParam(), [&] { packer.execute(args_on(call, buffers), sizes); });
    if (seen) RC_ASSERT(seen->fault == std::string());
    return buffers;
  }

  static void unpacking_undoes_packing(const pack_case& unpacking) {
    pack_case packing = unpacking;
    packing.desc.kind = transform_kind::pack;
    RC_ASSERT(inverse(packing.desc_to_create()) == unpacking.desc_to_create());

    buffer_contents back = data_for(unpacking);
    buffer_contents there = data_for(packing);
    there[indices_buffer] = back[indices_buffer];
    back[src_buffer] = after(packing, there)[dst_buffer];
    back = after(unpacking, back);

    const source_layout& plain = packing.desc.src;
    const element_view original(there[src_buffer].data(), plain.type, plain.nibbles);
    const element_view restored(back[dst_buffer].data(), plain.type, plain.nibbles);
    const call_formula formula(unpacking);
    each_element(formula.window, [&](position at, dim) {
      const dim offset = formula.plain_offset(formula.in_buffer(at));
      const std::uint32_t was = original.get(offset);
      const std::uint32_t is = restored.get(offset);
      if (plain.type == packing.desc.dst.type ? is == was
                                              : survived_conversion(plain.type, was, is))
        return;
      RC_FAIL("element " + std::to_string(offset) + " was " + std::to_string(was) + " and is " +
              std::to_string(is));
    });
  }

  // Each call is given its token alone, so it cannot mend a neighbour that it has overwritten.
  static void appending_equals_packing(const pack_case& given) {
    const pack_case whole = growable(given);
    buffer_contents data = data_for(whole);
    buffer_contents cache = data;
    const bool tokens_are_rows = whole.desc.src.order == source_order::k_by_n;
    const window_steps steps = window_steps_of(whole.desc);
    const dim step = tokens_are_rows ? steps.k : steps.n;
    const dim capacity = tokens_are_rows ? whole.desc.k : whole.desc.n;

    pack_case token = whole;
    token.deferred = tokens_are_rows ? defer_k : defer_n;
    token.desc.src.ld = automatic;
    token.plain_is_window = true;
    for (dim held = 0; held < capacity; held += step) {
      (tokens_are_rows ? token.desc.k : token.desc.n) = std::min(held + step, capacity);
      token.window =
          tokens_are_rows ? matrix_window{.k_begin = held} : matrix_window{.n_begin = held};
      cache[src_buffer] = plain_copy(whole, data[src_buffer], token);
      cache = after(token, std::move(cache));
    }
    assert_same_results(cache, after(whole, data));
  }
};

TILEPACK_SUITE_OVER(AnyStage, stage_property, packing_isas());

TEST_P(AnyStage, UnpackingUndoesPacking) { for_cases_with(with_unpack, unpacking_undoes_packing); }

TEST_P(AnyStage, UnpackingUndoesALosslessConversion) {
  for_cases_with(with_unpack | with_conversion, unpacking_undoes_packing);
}

TEST_P(AnyStage, AppendingTokenByTokenEqualsPackingAtOnce) {
  for_cases_with(with_append, appending_equals_packing);
}

// Otherwise the elements of earlier calls would lie where a shorter matrix put them.
TEST(Appending, IsAcceptedOnlyWhereNoEarlierElementMoves) {
  for_all_cases(
      [] {
        pack_case call = *cases_with(with_append);
        transform_desc& desc = call.desc;
        RC_PRE(desc.k > 2 && desc.n > 2 && desc.gather == index_type::none);
        for (const bool grows_k : {true, false}) {
          const dim held = *rc::gen::inRange<dim>(1, (grows_k ? desc.k : desc.n) / 2 + 1) / 2 * 2;
          call.deferred = grows_k ? defer_k : defer_n;
          call.window = grows_k ? matrix_window{.k_begin = held} : matrix_window{.n_begin = held};
          call.plain_is_window = true;
          if (!call.is_accepted()) continue;
          transform_desc earlier = desc;
          (grows_k ? earlier.k : earlier.n) = held;
          const packed_formula before(earlier);
          const packed_formula now(desc);
          each_element({0, earlier.k, 0, earlier.n}, [&](position at, dim) {
            RC_ASSERT(before.offset(at.k, at.n) == now.offset(at.k, at.n));
            if (desc.column_sums)
              RC_ASSERT(before.sum_offset_bytes(at.n) == now.sum_offset_bytes(at.n));
          });
        }
      },
      3000);
}

TEST_P(AnyStage, GatheringEqualsPackingAGatheredCopy) {
  for_cases_with(with_gather, [](const pack_case& gathering) {
    buffer_contents data = data_for(gathering);
    pack_case direct = gathering;
    direct.desc.gather = index_type::none;
    buffer_contents copy = data;
    copy[src_buffer] = plain_copy(gathering, data[src_buffer], direct);
    gather_values(call_formula(gathering), direct.desc.scales, copy[scales_buffer]);
    gather_values(call_formula(gathering), direct.desc.zero_points, copy[zero_points_buffer]);
    assert_same_results(after(gathering, data), after(direct, copy));
  });
}

TEST_P(AnyStage, FusedEqualsConvertingFirstAndPackingThen) {
  for_cases_with(with_conversion, [](const pack_case& fused) {
    // Panels of one column are a plain n_by_k matrix.
    const data_type type = fused.desc.dst.type;
    pack_case converting = fused;
    converting.desc.dst = {type, 2, 1};
    converting.desc.column_sums = false;
    converting.desc.sums_factor = 1;
    pack_case packing = fused;
    packing.desc.src = {type, source_order::n_by_k, round_up(fused.desc.k, 2)};
    packing.desc.scales = packing.desc.zero_points = std::nullopt;
    packing.desc.gather = index_type::none;

    buffer_contents halfway = data_for(packing);
    halfway[src_buffer] = after(converting, data_for(converting))[dst_buffer];
    assert_same_results(after(fused, data_for(fused)), after(packing, halfway));
  });
}

TEST_P(AnyStage, ConvertingAPackedSourceEqualsConvertingWhilePacking) {
  for_cases_with(with_packed_source | with_conversion, [](const pack_case& from_packed) {
    buffer_contents data = data_for(from_packed);
    pack_case from_plain = from_packed;
    from_plain.desc.kind = transform_kind::pack;
    buffer_contents plain = data;
    plain[src_buffer] = plain_copy(from_packed, data[src_buffer], from_plain);
    assert_same_results(after(from_packed, data), after(from_plain, plain));
  });
}

}  // namespace
}  // namespace tilepack::test
