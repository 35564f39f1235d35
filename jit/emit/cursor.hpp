// A pointer inside a kernel: a register, plus a displacement that only the generator tracks.
// Constant moves therefore cost no instruction until a loop or branch needs them settled.
#pragma once

#include <optional>

#include "jit/emit/function.hpp"
#include "jit/emit/value.hpp"

namespace tilepack::jit {

class cursor {
 public:
  cursor(function& owner, const Xbyak::Reg64& base) : owner_(&owner), base_(base) {}

  const Xbyak::Reg64& base() const { return base_; }
  dim displacement() const { return displacement_; }

  void advance(const value& stride_bytes, dim count = 1);

  // Stays in place, and moves the register so that the displacement becomes `target`.
  void settle(dim target);

  // A pair around moves whose sum is unknown. `restore` takes what `save` returned.
  dim save();
  void restore(dim saved);

 private:
  function* owner_;
  Xbyak::Reg64 base_;
  dim displacement_ = 0;
};

// The addresses of equally spaced lines from a cursor on. Ascending order is the cheapest.
// Each is valid until the next is asked for.
class line_addresses {
 public:
  line_addresses(function& owner, const cursor& first, const value& stride_bytes)
      : owner_(owner), first_(first), stride_bytes_(stride_bytes) {}

  Xbyak::RegExp at(int line, int offset_bytes = 0);

  // Gives up its register, as it must after code that may have been jumped over.
  void forget() {
    stepped_.reset();
    stepped_line_ = 0;
  }

 private:
  function& owner_;
  const cursor& first_;
  value stride_bytes_;
  std::optional<general_register> stepped_;
  int stepped_line_ = 0;
};

}  // namespace tilepack::jit
