#include "jit/pack/tile_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <tilepack/limits.hpp>

#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {
namespace {

const walked_buffer& present(const std::optional<walked_buffer>& buffer) {
  if (!buffer) throw std::logic_error("tilepack: a tile asked for a buffer that its pass lacks");
  return *buffer;
}

// Exact for every index up to the largest dimension.
void divide_index(function& owner, const Xbyak::Reg64& index, std::uint64_t divisor) {
  constexpr int index_bits = 40;
  static_assert(limits::largest_dimension <= dim{1} << index_bits);
  assembler& code = owner.code();
  divisor = std::min(divisor, std::uint64_t{1} << index_bits);
  if (divisor == 1) return;
  if (std::has_single_bit(divisor)) return code.shr(index, std::countr_zero(divisor));
  const int shift = index_bits + static_cast<int>(std::bit_width(divisor));
  const auto reciprocal = static_cast<std::uint64_t>((__uint128_t{1} << shift) / divisor) + 1;
  // The product has 81 bits, so it is made in two halves. A tile may have no register to spare.
  constexpr int low_bits = 20;
  code.push(index);
  code.imul(index, index, static_cast<int>(reciprocal % (1U << low_bits)));
  code.shr(index, low_bits);
  code.push(index);
  code.imul(index, code.qword[code.rsp + sizeof(void*)], static_cast<int>(reciprocal >> low_bits));
  code.add(index, code.qword[code.rsp]);
  code.add(code.rsp, 2 * sizeof(void*));
  code.shr(index, shift - low_bits);
}

}  // namespace

tile_buffer::tile_buffer(function& owner, const walked_buffers& all, std::size_t role)
    : owner_(owner),
      buffer_(present(all.at(role))),
      indices_(all[packing::role::indices]),
      lines_(owner, *buffer_.position, buffer_.line) {}

bool tile_buffer::varies_with_rows() const {
  return form().lines_are_columns ? form().step != 0 : !buffer_.line.is(0);
}

bool tile_buffer::varies_with_columns() const {
  return form().lines_are_columns ? !buffer_.line.is(0) : form().step != 0;
}

Xbyak::RegExp tile_buffer::at(int row, int column) {
  const packing::buffer_form& f = form();
  const int line = f.lines_are_columns ? column : row / to_int32(f.group);
  const dim along = f.lines_are_columns ? row * f.step : column * f.step + row % f.group;
  const int offset = to_int32(f.units(along));
  if (f.gathered_rows != 0) return gathered_at(line, offset);
  return buffer_.wrap_by.is(0) ? lines_.at(line, offset) : wrapped(lines_.at(line, offset));
}

// The branch goes the same way all down a panel.
Xbyak::RegExp tile_buffer::wrapped(const Xbyak::RegExp& address) {
  assembler& code = owner_.code();
  const Xbyak::Reg64& found = found_ ? *found_ : found_.emplace(owner_.new_general());
  Xbyak::Label inside;
  code.lea(found, code.ptr[address]);
  buffer_.wrap_from.with_operand([&](const Xbyak::Operand& from) { code.cmp(found, from); });
  code.jb(inside);
  buffer_.wrap_by.with_operand([&](const Xbyak::Operand& by) { code.add(found, by); });
  code.L(inside);
  return found;
}

void tile_buffer::forget() {
  lines_.forget();
  found_.reset();
  found_line_ = -1;
}

Xbyak::RegExp tile_buffer::gathered_at(int line, int offset) {
  assembler& code = owner_.code();
  if (!found_) found_.emplace(owner_.new_general());
  const Xbyak::Reg64& distance = *found_;
  if (line != std::exchange(found_line_, line)) {
    const walked_buffer& indices = present(indices_);
    const dim index_bytes = indices.form.units(indices.form.step);
    const Xbyak::RegExp index = line_addresses(owner_, *indices.position, index_bytes).at(line);
    index_bytes == 4 ? code.movsxd(distance, code.dword[index])
                     : code.mov(distance, code.qword[index]);
    divide_index(owner_, distance, static_cast<std::uint64_t>(form().gathered_rows));
    if (buffer_.line.is_constant()) {
      code.imul(distance, distance, to_int32(buffer_.line.most()));
    } else {
      buffer_.line.with_operand([&](const Xbyak::Operand& by) { code.imul(distance, by); });
    }
  }
  return moved(buffer_.position->base() + distance,
               to_int32(buffer_.position->displacement() + offset));
}

}  // namespace tilepack::jit
