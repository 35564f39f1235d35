// The rules for a packed layout that has `scales`.
#pragma once

#include "src/core/limit_rules.hpp"
#include "src/pack/validate.hpp"

namespace tilepack::packing {

// For the layout alone, once `valid` has its `k_group`. `owner` names the layout.
void check_scaled_layout(const valid_desc& valid, const char* owner);

// What becomes of an element on its way into or out of such a layout.
conversion checked_scaled_conversion(const transform_desc& desc, const char* owner);

void check_look_up(const transform_desc& desc);

// Refuses to pack without a way to the scales.
void check_source_of_scales(const valid_desc& valid);

// Fills in the scales of a geometry that has its `padded_k` and `ld`, and returns the automatic
// panel stride.
dim place_records(const group_scales& scales, geometry& matrix, rules::overflow_watch& size);

// For a matrix that is not empty.
void check_room_for_records(const geometry& matrix, const char* owner);

// Refuses to pack a part of a scale group, whose scale depends on all of it.
void check_whole_groups(const geometry& matrix, const region& window);

}  // namespace tilepack::packing
