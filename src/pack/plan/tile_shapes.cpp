#include "src/pack/plan/tile_shapes.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace tilepack::packing {
namespace {

constexpr dim word_bits = 32;
constexpr dim lane_bits = 128;

// Converting a row, or moving a row of nibbles, takes about 100 bytes of code in every tail.
constexpr dim most_costly_rows = 8;

dim words_in_vector(const kernel_key& key) { return has_masks(key) ? 16 : 8; }

// Two neighbouring columns share each byte.
bool pairs_columns(const buffer_form& form) { return form.lies_across() && form.group_bits() == 4; }

bool only_moves_bytes(const kernel_key& key) {
  return !goes_through_f32(key.converts) && key.source().bits() >= 8;
}

// From `n_by_k` into 16-bit groups, where words would have to be cut in two again. Not with a sign
// flip, which would not leave a group's padding alone.
bool fills_halves_from_runs(const kernel_key& key) {
  const buffer_form& dst = key.destination();
  return key.source().lines_are_columns && dst.lies_across() && dst.group_bits() == 16 &&
         key.converts == conversion::none;
}

bool fills_words_from_nibble_rows(const kernel_key& key) {
  const buffer_form& dst = key.destination();
  return pairs_columns(key.source()) && key.converts == conversion::none && dst.lies_across() &&
         dst.group_bits() == word_bits;
}

bool varies_with_rows(const std::optional<buffer_form>& values) {
  return values && (values->lines_are_columns ? values->step != 0 : values->lines_move);
}

// An array with a value for every element, which a tile must load one at a time.
bool is_scattered(const std::optional<buffer_form>& values) {
  return values && values->lines_move && values->step != 0 &&
         (values->lines_are_columns || values->in_nibbles);
}

bool has_scattered_values(const kernel_key& key) {
  return is_scattered(key.forms[role::scales]) || is_scattered(key.forms[role::zero_points]);
}

// A mask cannot end in mid-byte, so nibbles are halved even where there are masks.
remainder column_rest(const kernel_key& key) {
  const bool has_nibbles = std::any_of(key.forms.begin(), key.forms.end(),
                                       [](auto& form) { return form && pairs_columns(*form); });
  return has_masks(key) && !has_nibbles ? remainder::peeled : remainder::halved;
}

dim rows_in_byte(const buffer_form& side) {
  return side.bits() == 4 && !side.lies_across() ? 2 : 1;
}

// No tile takes a part of a byte, or of a group that one vector move covers.
dim least_rows(const kernel_key& key) {
  const auto of = [](const buffer_form& side) {
    return side.lies_across() ? side.group : rows_in_byte(side);
  };
  return std::max(of(key.source()), of(key.destination()));
}

// The rows of a tile: what fills a word, or a lane if on either side each column is a run of rows.
dim word_rows(const kernel_key& key) {
  const buffer_form& src = key.source();
  const buffer_form& dst = key.destination();
  dim rows = word_bits / dst.bits();
  for (const buffer_form* side : {&src, &dst}) {
    if (side->lies_across()) continue;
    const dim in_lane = lane_bits / std::max(side->bits(), dst.bits());
    rows = std::max(rows, side->lines_are_columns ? in_lane : std::min(in_lane, side->group));
  }
  if (goes_through_f32(key.converts)) rows = std::max(rows, rows_converted_together);
  // Without arithmetic, 4-bit rows are best read a whole word at a time.
  if (pairs_columns(src) && dst.bits() == 8 && !key.has(role::scales))
    rows = word_bits / src.bits();
  if (goes_through_f32(key.converts) || pairs_columns(src) || pairs_columns(dst)) {
    rows = std::min(rows, most_costly_rows);
  }
  return std::max(has_scattered_values(key) ? 1 : rows, least_rows(key));
}

// The least rows of a blocked tile that converts a 4-bit `n_by_k` source; 1 for any other key.
// With 8 rows it would load only 4 bytes, and a scale, from each column. So this tile takes a
// whole lane of 32 rows, or as many of them as divide a band.
dim nibble_run_rows(const kernel_key& key) {
  const buffer_form& src = key.source();
  const bool applies = src.bits() == 4 && src.lines_are_columns && !src.in_nibbles &&
                       goes_through_f32(key.converts) && key.destination().lies_across() &&
                       !varies_with_rows(key.forms[role::scales]) &&
                       !varies_with_rows(key.forms[role::zero_points]);
  return applies ? std::gcd(std::min(lane_bits / src.bits(),
                                     most_ordered_groups * key.destination().group),
                            key.band_rows)
                 : 1;
}

tile_shape zeros_tile(const kernel_key& key, route taken) {
  const buffer_form& dst = key.destination();
  const dim rows = taken == route::zeros ? std::min(dst.group, lane_bits / dst.bits())
                                         : std::max(1, 8 / dst.bits());
  return {tile_kind::zeros, rows, words_in_vector(key), column_rest(key)};
}

// Another kind of tile in place of one of words, if the key has one.
tile_shape without_words(const kernel_key& key, tile_shape tile) {
  const buffer_form& src = key.source();
  const buffer_form& dst = key.destination();
  if (is_copy_only(key) && !src.lines_are_columns) {
    // AVX-512 builds one vector of the destination at a time; AVX2 starts from one of each row.
    tile.kind = tile_kind::interleave;
    tile.columns *= has_masks(key) ? 1 : dst.group;
  } else if (fills_words_from_nibble_rows(key)) {
    tile.kind = tile_kind::interleave;
    tile.columns = lane_bits / src.bits();
  } else if (!only_moves_bytes(key) || key.has(role::sums)) {
    return tile;
  } else if (src.lies_across() && dst.lies_across() && src.group == dst.group) {
    constexpr dim most_masked_elements = 32;
    return {tile_kind::copy, dst.group,
            std::min(tile.columns * word_bits / dst.group_bits(), most_masked_elements),
            tile.column_rest};
  } else if (!src.lies_across() && !dst.lies_across()) {
    tile.kind = tile_kind::copy;
    for (const buffer_form* side : {&src, &dst}) {
      if (!side->lines_are_columns) tile.rows = std::min(tile.rows, side->group);
    }
  } else if (fills_halves_from_runs(key)) {
    tile.kind = tile_kind::transpose;
    tile.columns *= has_masks(key) ? 1 : 2;
  }
  return tile;
}

}  // namespace

bool is_copy_only(const kernel_key& key) {
  const buffer_form& src = key.source();
  const buffer_form& dst = key.destination();
  const bool gathers_columns = src.lines_are_columns && src.gathered_rows != 0;
  return key.kind == transform_kind::pack && only_moves_bytes(key) && dst.lies_across() &&
         dst.group_bits() == word_bits && !gathers_columns;
}

tile_shape tile_for(const kernel_key& key, route taken) {
  if (writes_zeros(taken)) return zeros_tile(key, taken);
  const buffer_form& src = key.source();
  const buffer_form& dst = key.destination();
  if (taken == route::one_column)
    return {tile_kind::copy, word_line_columns * dst.group, 1, remainder::none};
  tile_shape tile{tile_kind::words, word_rows(key), words_in_vector(key), column_rest(key)};
  // Not when streaming: so tall a tile leaves more lines half written than the CPU has buffers to
  // combine streaming stores in.
  if (taken == route::blocked) tile.rows = std::max(tile.rows, nibble_run_rows(key));
  if (taken == route::within_group) tile.rows = rows_in_byte(dst);
  // Vectors gain nothing on loads of single values, and cost much code.
  if (has_scattered_values(key)) tile.columns = 2;

  if (taken == route::aliased && key.plain().lines_are_columns) {
    const bool only_stores = key.kind == transform_kind::unpack && !goes_through_f32(key.converts);
    tile.columns = std::min(tile.columns, most_lines_in_set / (only_stores ? 2 : 1));
  }
  if (taken == route::within_group && has_masks(key) && src.lies_across() &&
      key.kind == transform_kind::pack && (dst.bits() == 8 || dst.bits() == 16) &&
      !has_scattered_values(key)) {
    // A mask has 32 bits, one for each element of the words.
    return {tile_kind::words, 1, dst.bits(), remainder::halved};
  }
  return without_words(key, tile);
}

tile_shape for_any_tails(const kernel_key& key, tile_shape tile) {
  const buffer_form& dst = key.destination();
  const bool converts = goes_through_f32(key.converts);
  const bool has_nibble_columns = std::ranges::any_of(key.forms, [](const auto& form) {
    return form && form->in_nibbles && !form->lies_across() && form->lines_move;
  });
  // Each of these about doubles the code of a column. One that may start in mid-byte does so twice.
  const std::array costs{has_nibble_columns,
                         has_nibble_columns,
                         converts && dst.bits() <= 8 && !row_of(dst.type).is_integer(),
                         converts && dst.bits() == 4,
                         dst.runs() > 1 && dst.group_bits() < word_bits,
                         key.has(role::scales),
                         key.has(role::zero_points),
                         key.has(role::indices),
                         key.has(role::sums) && (converts || dst.group_bits() != word_bits)};
  const auto cost = std::ranges::count(costs, true);
  if (cost == 1 && converts && tile.column_rest == remainder::halved)
    tile.columns = std::min<dim>(tile.columns, 8);
  if (cost >= 2) tile.columns = std::min<dim>(tile.columns, cost == 2 ? 4 : 2);
  if (converts || has_nibble_columns) {
    tile.rows = std::min(tile.rows, std::max(converts ? rows_converted_together : most_costly_rows,
                                             least_rows(key)));
  }
  return tile;
}

}  // namespace tilepack::packing
