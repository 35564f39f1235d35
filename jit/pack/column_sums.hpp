// The step of a tile that adds its packed words to the sums of their columns.
#pragma once

#include <optional>

#include "jit/emit/words.hpp"
#include "src/pack/plan/kernel_key.hpp"

namespace tilepack::jit {

class column_sums_stage {
 public:
  column_sums_stage(const tile_columns& columns, const packing::kernel_key& key)
      : columns_(columns),
        is_signed_(key.destination().type == data_type::s8),
        factor_(key.sums_factor) {}

  void add(const Xbyak::Xmm& words);

  // Adds what came so far to the sums in memory.
  void finish(const Xbyak::RegExp& sums);

 private:
  const tile_columns& columns_;
  bool is_signed_;
  std::int32_t factor_;
  std::optional<vector_register> halves_;  // two 16-bit sums in each word
};

}  // namespace tilepack::jit
