// One generated function: its registers, its constants and the System V calling convention.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "jit/emit/assembler.hpp"
#include "jit/emit/register_pool.hpp"

namespace tilepack::jit {

using general_register = leased<Xbyak::Reg64>;
using vector_register = leased<Xbyak::Xmm>;  // `sized` names it at other widths
using vector_constant = std::array<std::uint8_t, 64>;

// AVX-512 doubles the vector registers, but the new ones have only the longer encoding.
enum class vector_file { vex, evex };

// Builds a `void(pointer, pointer, pointer)`. The body comes first, so that the code around it
// saves and loads only what the body turned out to need.
class function {
 public:
  explicit function(vector_file vectors = vector_file::vex);

  assembler& code() { return code_; }
  static Xbyak::Reg64 argument(int index);

  // Keeps a fourth pointer, whose register is otherwise handed out. Call it before any other.
  Xbyak::Reg64 fourth_argument();

  general_register new_general() { return general_register(general_); }
  vector_register new_vector() { return vector_register(vectors_); }
  leased<Xbyak::Ymm> new_ymm() { return leased<Xbyak::Ymm>(vectors_); }

  // Registers that are loaded once, on entry. Masks are few, so there may be none left.
  Xbyak::Zmm hoisted_vector(const vector_constant& bytes);
  Xbyak::Ymm hoisted_broadcast(std::uint32_t bits);
  std::optional<Xbyak::Opmask> hoisted_mask(std::uint32_t bits);

  // The one mask register that the body may write.
  const Xbyak::Opmask& scratch_mask() const { return scratch_mask_; }
  void set_mask(const Xbyak::Opmask& mask, std::uint32_t bits);

  std::vector<std::uint8_t> finish();

 private:
  assembler code_;
  register_pool general_;
  register_pool vectors_;
  register_pool masks_;
  Xbyak::Opmask scratch_mask_;
  std::vector<std::pair<vector_constant, Xbyak::Zmm>> hoisted_vectors_;
  std::vector<std::pair<std::uint32_t, Xbyak::Ymm>> hoisted_broadcasts_;
  std::vector<std::pair<std::uint32_t, Xbyak::Opmask>> hoisted_masks_;
};

// A field of the block that the third argument points to.
inline Xbyak::Address call_field(std::size_t offset_bytes) {
  return Xbyak::util::ptr[function::argument(2) + offset_bytes];
}

}  // namespace tilepack::jit
