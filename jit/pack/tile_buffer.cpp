#include "jit/pack/tile_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tilepack/limits.hpp>

#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {
namespace {

const walked_buffer& present(const std::optional<walked_buffer>& buffer) {
  if (!buffer) throw std::logic_error("tilepack: a tile asked for a buffer that its pass lacks");
  return *buffer;
}

// `index * factor >> shift` is `index / divisor`, for every index of up to `index_bits` bits.
struct reciprocal {
  int shift;
  std::uint64_t factor;

  reciprocal(std::uint64_t divisor, int index_bits)
      : shift(index_bits + static_cast<int>(std::bit_width(divisor))),
        factor(static_cast<std::uint64_t>((__uint128_t{1} << shift) / divisor) + 1) {}
};

void divide_s32(function& owner, const Xbyak::Reg64& quotient, const Xbyak::Address& index,
                std::uint64_t divisor) {
  constexpr int index_bits = 31;
  assembler& code = owner.code();
  code.movsxd(quotient, index);
  divisor = std::min(divisor, std::uint64_t{1} << index_bits);
  if (divisor == 1) return;
  if (std::has_single_bit(divisor)) return code.shr(quotient, std::countr_zero(divisor));
  const reciprocal by(divisor, index_bits);
  vector_constant bytes{};
  std::memcpy(bytes.data(), &by.factor, sizeof by.factor);
  code.imul(quotient, owner.in_memory(bytes, sizeof by.factor));
  code.shr(quotient, by.shift);
}

void divide_s64(function& owner, const Xbyak::Reg64& quotient, const Xbyak::Address& index,
                std::uint64_t divisor) {
  constexpr int index_bits = 40;
  static_assert(limits::largest_dimension <= dim{1} << index_bits);
  assembler& code = owner.code();
  divisor = std::min(divisor, std::uint64_t{1} << index_bits);
  if (std::has_single_bit(divisor)) {
    code.mov(quotient, index);
    if (divisor != 1) code.shr(quotient, std::countr_zero(divisor));
    return;
  }
  // The product has 81 bits, so it is made in two halves. A tile may have no register to spare.
  constexpr int low_bits = 20;
  const reciprocal by(divisor, index_bits);
  const leased<frame_slot> slot = owner.new_slot();
  const Xbyak::Address low = code.qword[code.rbp + static_cast<std::size_t>(slot.offset_bytes())];
  code.imul(quotient, index, static_cast<int>(by.factor % (1U << low_bits)));
  code.shr(quotient, low_bits);
  code.mov(low, quotient);
  code.imul(quotient, index, static_cast<int>(by.factor >> low_bits));
  code.add(quotient, low);
  code.shr(quotient, by.shift - low_bits);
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

  return f.gathered_rows != 0 ? gathered_at(line, offset) : lines_.at(line, offset);
}

void tile_buffer::forget() {
  lines_.forget();
  found_.reset();
  found_line_ = -1;
}

// An x86 address multiplies its index by 2 or 4 for free. An array with one scale for each row has
// such a stride.
int tile_buffer::address_scale() const {
  return buffer_.line.is(2) || buffer_.line.is(4) ? to_int32(buffer_.line.most()) : 1;
}

void tile_buffer::find_gathered(const Xbyak::Reg64& distance, int line) const {
  assembler& code = owner_.code();
  const walked_buffer& indices = present(indices_);
  const dim index_bytes = indices.form.units(indices.form.step);
  const Xbyak::RegExp index = line_addresses(owner_, *indices.position, index_bytes).at(line);
  const auto divisor = static_cast<std::uint64_t>(form().gathered_rows);
  if (index_bytes == 4) {
    divide_s32(owner_, distance, code.dword[index], divisor);
  } else {
    divide_s64(owner_, distance, code.qword[index], divisor);
  }
  if (!buffer_.line.is_constant()) {
    buffer_.line.with_operand([&](const Xbyak::Operand& by) { code.imul(distance, by); });
  } else if (address_scale() == 1) {
    code.imul(distance, distance, to_int32(buffer_.line.most()));
  }
}

Xbyak::RegExp tile_buffer::gathered_at(int line, int offset) {
  const auto displaced = [&](const Xbyak::Reg64& distance) {
    return buffer_.position->base() + distance * address_scale() +
           static_cast<std::size_t>(to_int32(buffer_.position->displacement() + offset));
  };
  if (!held_lines().empty()) return displaced(held_lines()[static_cast<std::size_t>(line)]);
  if (!found_) found_.emplace(owner_.new_general());
  if (line != found_line_) find_gathered(*found_, line);
  found_line_ = line;
  return displaced(*found_);
}

}  // namespace tilepack::jit
