// The generated form of src/pack/scale_choice.hpp, a vector of columns at a time.
#pragma once

#include <optional>

#include "jit/emit/words.hpp"
#include "src/pack/quantize_call.hpp"

namespace tilepack::jit {

// The reach of each column below and above zero, kept in the source's own bits. Compared as
// integers, floats of one sign keep their order, and a NaN is beyond them all.
class extremes_stage {
 public:
  // Starts from the `packing::column_extremes` at `known`.
  extremes_stage(const tile_columns& columns, data_type type, const Xbyak::RegExp& known);

  void include(const word& next) const;
  void store(const Xbyak::RegExp& to) const;

  // As f32 magnitudes.
  struct reach {
    vector_register below;
    vector_register above;
  };
  reach finish();

 private:
  const tile_columns& c_;
  data_type type_;
  vector_register below_;
  vector_register above_;
};

// As f32: what the values of a group are multiplied by, and what is then added.
struct group_factors {
  vector_register reciprocal;
  std::optional<vector_register> zero_point;
};

// Chooses the scales and zero points, and stores them.
group_factors choose_scales(const tile_columns& columns, const packing::quantizer_key& key,
                            extremes_stage::reach group, const Xbyak::RegExp& scales,
                            const Xbyak::RegExp& zero_points);

}  // namespace tilepack::jit
