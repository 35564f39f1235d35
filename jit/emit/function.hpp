// One generated function: its registers, its constants and the System V calling convention.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "jit/emit/assembler.hpp"
#include "jit/emit/register_pool.hpp"

namespace tilepack::jit {

using general_register = leased<Xbyak::Reg64>;
using vector_register = leased<Xbyak::Xmm>;  // `sized` names it at other widths
using vector_constant = std::array<std::uint8_t, 64>;

// Eight bytes of the stack frame, which are free again at the end of its scope.
struct frame_slot {
  explicit frame_slot(int index) : index_(index) {}
  int getIdx() const { return index_; }  // NOLINT(readability-identifier-naming): as a register's
  int offset_bytes() const { return -8 * (index_ + 1); }  // from rbp

 private:
  int index_;
};

// AVX-512 doubles the vector registers, but the new ones have only the longer encoding.
enum class vector_file { vex, evex };

// Builds a `void(pointer, pointer, pointer)`. The body comes first, so that the code around it
// saves and loads only what the body turned out to need.
class function {
 public:
  explicit function(vector_file vectors = vector_file::vex);

  assembler& code() { return code_; }
  static Xbyak::Reg64 argument(int index);

  int free_generals() const { return general_.free_count(); }
  leased<frame_slot> new_slot() { return leased<frame_slot>(slots_); }
  general_register new_general() { return general_register(general_); }
  vector_register new_vector() { return vector_register(vectors_); }
  int free_vectors() const { return vectors_.free_count(); }
  leased<Xbyak::Opmask> new_mask() { return leased<Xbyak::Opmask>(masks_); }

  // For a function that does not look at this argument.
  void reuse_argument(int index) { general_.give_back(argument(index).getIdx()); }

  // The start of at least `bytes` of the frame, aligned to a cache line. Every call names the same
  // place, and the body may not push.
  Xbyak::RegExp stack_area(int bytes);

  // Registers that are loaded once, on entry. Masks are few, so there may be none left.
  Xbyak::Zmm hoisted_vector(const vector_constant& bytes, int length_bytes);
  std::optional<Xbyak::Opmask> hoisted_mask(std::uint32_t bits);

  // The first `length_bytes` of a constant that follows the code.
  Xbyak::Address in_memory(const vector_constant& bytes, int length_bytes);

  // The one mask register that the body may write.
  const Xbyak::Opmask& scratch_mask() const { return scratch_mask_; }
  void set_mask(const Xbyak::Opmask& mask, std::uint32_t bits);

  std::vector<std::uint8_t> finish();

 private:
  struct table {
    vector_constant bytes;
    int length_bytes;
    Xbyak::Label place;
  };

  struct held_vector {
    vector_constant bytes;
    int length_bytes;  // loading all 512 bits could slow a kernel that needs fewer
    Xbyak::Zmm name;
  };

  std::vector<Xbyak::Reg64> callee_saved_in_use() const;
  bool has_frame() const { return slots_.touched_span() != 0 || area_bytes_ != 0; }
  void open_frame();
  std::vector<std::uint8_t> finish_body();

  assembler code_;
  register_pool general_;
  register_pool vectors_;
  register_pool upper_vectors_;  // for hoisting, if `vectors_` does not hand them out
  register_pool masks_;
  register_pool slots_{~register_set{0}};
  int area_bytes_ = 0;
  std::list<table> tables_;
  Xbyak::Opmask scratch_mask_;
  std::vector<held_vector> hoisted_vectors_;
  std::vector<std::pair<std::uint32_t, Xbyak::Opmask>> hoisted_masks_;
};

// A field of the block that the third argument points to.
inline Xbyak::Address call_field(std::size_t offset_bytes) {
  return Xbyak::util::ptr[function::argument(2) + offset_bytes];
}

}  // namespace tilepack::jit
