// The step of a tile that adds its packed groups to the sums of their columns.
#pragma once

#include <span>

#include "jit/emit/vector_backend.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

class column_sums_stage {
 public:
  column_sums_stage(function& owner, vector_backend& backend, plan::summed elements);

  // Each of `groups` holds one group of the same columns, and is overwritten. `part` is those
  // columns: a sum is as wide as a group, so what stores the one moves the other.
  void add(std::span<const vector_register> groups, const Xbyak::RegExp& sums,
           const vector_part& part) const;

 private:
  function& owner_;
  vector_backend& backend_;
  bool is_signed_;
  Xbyak::Xmm byte_ones_;
  Xbyak::Xmm word_ones_;
};

}  // namespace tilepack::jit
