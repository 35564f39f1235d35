#include "jit/emit/cursor.hpp"

namespace tilepack::jit {

void cursor::advance(const value& stride_bytes, dim count) {
  assembler& code = owner_->code();
  if (stride_bytes.is_constant()) {
    displacement_ += stride_bytes.most() * count;
  } else if (count == 1) {
    stride_bytes.with_operand([&](const Xbyak::Operand& stride) { code.add(base_, stride); });
  } else if (stride_bytes.is_register() && (count == 2 || count == 4 || count == 8)) {
    code.lea(base_, code.ptr[base_ + stride_bytes.reg() * to_int32(count)]);
  } else {
    const general_register distance = owner_->new_general();
    stride_bytes.with_operand(
        [&](const Xbyak::Operand& stride) { code.imul(distance, stride, to_int32(count)); });
    code.add(base_, distance);
  }
}

void cursor::settle(dim target) {
  if (displacement_ != target) owner_->code().add(base_, immediate(displacement_ - target));
  displacement_ = target;
}

dim cursor::save() {
  owner_->code().push(base_);
  return displacement_;
}

void cursor::restore(dim saved) {
  owner_->code().pop(base_);
  displacement_ = saved;
}

Xbyak::RegExp line_addresses::at(int line, int offset_bytes) {
  const auto displaced = [&](const Xbyak::RegExp& base, dim bytes) {
    return base + static_cast<std::size_t>(to_int32(first_.displacement() + offset_bytes + bytes));
  };
  if (stride_bytes_.is_constant()) return displaced(first_.base(), line * stride_bytes_.most());

  if (line < stepped_line_) forget();
  const auto base = [&]() -> const Xbyak::Reg64& { return stepped_ ? *stepped_ : first_.base(); };
  if (!stride_bytes_.is_register()) {
    for (; stepped_line_ < line; ++stepped_line_) {
      if (!stepped_) owner_.code().mov(stepped_.emplace(owner_.new_general()), first_.base());
      stride_bytes_.with_operand([&](const Xbyak::Operand& by) { owner_.code().add(base(), by); });
    }
    return displaced(base(), 0);
  }

  // An index register scales by 1 or 2 but not 3, so a second pointer follows two lines at a time.
  for (; line - stepped_line_ > 2; stepped_line_ += 2) {
    const Xbyak::RegExp ahead = base() + stride_bytes_.reg() * 2;
    if (!stepped_) stepped_.emplace(owner_.new_general());
    owner_.code().lea(*stepped_, owner_.code().ptr[ahead]);
  }
  const int lines_on = line - stepped_line_;
  return displaced(lines_on == 0 ? Xbyak::RegExp(base()) : base() + stride_bytes_.reg() * lines_on,
                   0);
}

}  // namespace tilepack::jit
