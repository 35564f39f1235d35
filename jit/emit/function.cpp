#include "jit/emit/function.hpp"

#include <algorithm>
#include <cstddef>

namespace tilepack::jit {
namespace {

using named = Xbyak::Operand;

constexpr std::array arguments{named::RDI, named::RSI, named::RDX};
constexpr register_set caller_saved =
    set_of({named::RAX, named::RCX, named::R8, named::R9, named::R10, named::R11});
// rbp is only ever a frame pointer, so that profilers can still walk the caller's frames.
constexpr register_set callee_saved =
    set_of({named::RBX, named::R12, named::R13, named::R14, named::R15});
constexpr int general_registers = 16;

constexpr register_set vex_vectors = 0xFFFF;
constexpr register_set write_masks = 0xFE;  // k0 means "no mask"

}  // namespace

function::function(vector_file vectors)
    : general_(caller_saved, callee_saved),
      vectors_(vectors == vector_file::vex ? vex_vectors : ~register_set{0}),
      upper_vectors_(vectors == vector_file::vex ? ~vex_vectors : 0),
      masks_(write_masks),
      scratch_mask_(masks_.take()) {}

Xbyak::Reg64 function::argument(int index) {
  return Xbyak::Reg64(arguments.at(static_cast<std::size_t>(index)));
}

Xbyak::Zmm function::hoisted_vector(const vector_constant& bytes, int length_bytes) {
  for (held_vector& held : hoisted_vectors_) {
    if (held.bytes != bytes) continue;
    held.length_bytes = std::max(held.length_bytes, length_bytes);
    return held.name;
  }
  register_pool& pool = upper_vectors_.untouched_count() > 0 ? upper_vectors_ : vectors_;
  return hoisted_vectors_
      .emplace_back(held_vector{bytes, length_bytes, Xbyak::Zmm(pool.take_untouched())})
      .name;
}

Xbyak::RegExp function::stack_area(int bytes) {
  area_bytes_ = std::max(area_bytes_, bytes);
  return code_.rsp;
}

std::optional<Xbyak::Opmask> function::hoisted_mask(std::uint32_t bits) {
  for (const auto& [held, mask] : hoisted_masks_) {
    if (held == bits) return mask;
  }
  if (masks_.untouched_count() == 0) return std::nullopt;
  return hoisted_masks_.emplace_back(bits, Xbyak::Opmask(masks_.take_untouched())).second;
}

Xbyak::Address function::in_memory(const vector_constant& bytes, int length_bytes) {
  auto held = std::find_if(tables_.begin(), tables_.end(), [&](const table& each) {
    return each.bytes == bytes && each.length_bytes == length_bytes;
  });
  table& found =
      held != tables_.end() ? *held : tables_.emplace_back(table{bytes, length_bytes, {}});
  return code_.ptr[code_.rip + found.place];
}

void function::set_mask(const Xbyak::Opmask& mask, std::uint32_t bits) {
  const general_register staged = new_general();
  code_.mov(staged.cvt32(), bits);
  code_.kmovd(mask, staged.cvt32());
}

std::vector<Xbyak::Reg64> function::callee_saved_in_use() const {
  std::vector<Xbyak::Reg64> saved;
  for (int number = 0; number < general_registers; ++number) {
    if ((callee_saved >> number & 1U) != 0 && general_.was_touched(number)) {
      saved.emplace_back(number);
    }
  }
  return saved;
}

void function::open_frame() {
  constexpr int probe_bytes = 2048;  // so that no step can jump over a guard page
  code_.push(code_.rbp);
  code_.mov(code_.rbp, code_.rsp);
  code_.sub(code_.rsp, static_cast<std::uint32_t>(8 * slots_.touched_span()));
  if (area_bytes_ == 0) return;
  code_.and_(code_.rsp, ~std::uint32_t{sizeof(vector_constant) - 1});
  for (int left = area_bytes_; left > 0; left -= probe_bytes) {
    code_.sub(code_.rsp, static_cast<std::uint32_t>(std::min(left, probe_bytes)));
    code_.mov(code_.ptr[code_.rsp], code_.eax);
  }
}

// The body, the return, and the tables that the body reads, aligned if the body is.
std::vector<std::uint8_t> function::finish_body() {
  if (has_frame()) {
    code_.mov(code_.rsp, code_.rbp);
    code_.pop(code_.rbp);
  }
  for (auto saved = callee_saved_in_use(); !saved.empty(); saved.pop_back())
    code_.pop(saved.back());
  code_.vzeroupper();
  code_.ret();
  for (table& each : tables_) {
    code_.align(static_cast<std::size_t>(each.length_bytes));
    code_.L(each.place);
    code_.db(each.bytes.data(), static_cast<std::size_t>(each.length_bytes));
  }
  tables_.clear();  // their labels end with this buffer
  return code_.take_bytes();
}

std::vector<std::uint8_t> function::finish() {
  const bool body_has_tables = !tables_.empty();
  const std::vector<std::uint8_t> body = finish_body();

  code_.endbr64();
  for (const Xbyak::Reg64& kept : callee_saved_in_use()) code_.push(kept);
  if (has_frame()) open_frame();
  for (const auto& [bits, mask] : hoisted_masks_) set_mask(mask, bits);
  std::vector<Xbyak::Label> tables(hoisted_vectors_.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const held_vector& held = hoisted_vectors_[i];
    const auto kind = held.length_bytes > 32 ? named::ZMM : named::YMM;
    code_.vmovdqu32(Xbyak::Xmm(kind, held.name.getIdx()), code_.ptr[code_.rip + tables[i]]);
  }

  if (body_has_tables) code_.align(sizeof(vector_constant));
  code_.append(body);
  for (std::size_t i = 0; i < tables.size(); ++i) {
    code_.align(sizeof(vector_constant));
    code_.L(tables[i]);
    code_.db(hoisted_vectors_[i].bytes.data(), sizeof(vector_constant));
  }
  return code_.take_bytes();
}

}  // namespace tilepack::jit
