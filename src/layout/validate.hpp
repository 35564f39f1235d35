// The rules that hold for a descriptor before any call supplies a shape.
#pragma once

#include <tilepack/descriptor.hpp>

#include "src/layout/geometry.hpp"

namespace tilepack::layout {

// A descriptor that keeps those rules, with the fields that no shape can change filled in.
struct valid_desc {
  transform_desc desc;
  dim element_bytes;
  dim k_group;
  dim k_align;
};

valid_desc validate(const transform_desc& desc);

// The name of the first field that is `at_run_time`, or null.
const char* first_run_time_field(const transform_desc& desc);

// For the calls that take only a source and a destination.
void check_no_column_sums(const transform_desc& desc);

// Validates `desc` and refuses it if it has such a field.
geometry fixed_geometry(const transform_desc& desc);

}  // namespace tilepack::layout
