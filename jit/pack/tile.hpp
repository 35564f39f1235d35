// The innermost step of every packing kernel: load, shuffle, store, and perhaps sum.
#pragma once

#include <optional>
#include <span>

#include "jit/emit/cursor.hpp"
#include "jit/emit/vector_backend.hpp"
#include "jit/pack/column_sums.hpp"
#include "src/plan/pack_plan.hpp"

namespace tilepack::jit {

// Rows and columns that fit in registers. Each extent is a constant or a bounded register.
struct tile {
  value rows;
  value columns;
  line_addresses src;
  line_addresses dst;
  std::optional<line_addresses> sums = std::nullopt;  // one line, if the pass has them
};

class tile_emitter {
 public:
  tile_emitter(function& owner, vector_backend& backend, const plan::kernel_family& family,
               plan::route taken);

  void emit(tile& t);

 private:
  // Source line i goes to register i % registers, in slot i / registers.
  struct arrangement {
    int registers;
    int slot_bytes;
  };

  void emit_zeros(tile& t);
  void emit_interleaved(tile& t);
  void emit_transposed(tile& t);

  vector_list load(tile& t, const value& lines, const value& line_length, arrangement placed);
  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part);
  void sum(tile& t, std::span<const vector_register> groups, int offset_bytes,
           const vector_part& part) const;

  template <class Emit>
  void for_each_below(const value& count, int step, Emit emit);

  function& owner_;
  vector_backend& backend_;
  plan::route taken_;
  source_order order_;
  int element_bytes_;
  int k_group_;
  std::optional<column_sums_stage> sums_;
};

}  // namespace tilepack::jit
