#include "jit/pack/conversion.hpp"

#include <algorithm>
#include <utility>

#include "jit/emit/decoder.hpp"
#include "jit/emit/encoder.hpp"
#include "src/pack/plan/tile_shapes.hpp"

namespace tilepack::jit {

using packing::conversion;

conversion_stage::conversion_stage(const tile_columns& columns, const packing::kernel_key& key,
                                   const walked_buffers& buffers, int rows, sink next)
    : columns_(columns),
      key_(key),
      bits_(key.destination().bits()),
      rows_(rows),
      next_(std::move(next)) {
  if (key.has(packing::role::scales)) scales_.emplace(columns, buffers, packing::role::scales);
  if (key.has(packing::role::zero_points)) {
    zero_points_.emplace(columns, buffers, packing::role::zero_points);
  }
}

void conversion_stage::convert(word from) {
  if (!packing::goes_through_f32(key_.converts)) {
    if (key_.converts == conversion::sign_flip) flip_signs(columns_, from.bits, from.rows, bits_);
    columns_.shift(from.bits, from.bits, first_bit_of(from.first_row));
    return add(std::move(from.bits), from.first_row, from.rows);
  }

  const data_type_row& src = row_of(key_.source().type);
  if (src.bits == 4 && src.is_integer() && bits_ == 8 && !is_scaled()) return widen_nibbles(from);

  decoder rows(columns_, key_.source().type, from, !is_scaled());
  for (int row = from.first_row; row < from.first_row + from.rows; ++row) {
    batch_.push_back(rows.next_row());
    if (batch_.size() == packing::rows_converted_together || row + 1 == rows_)
      encode_batch(row + 1);
  }
}

// Every 4-bit integer is an s8, so these need no f32.
void conversion_stage::widen_nibbles(const word& from) {
  assembler& code = columns_.code();
  for (int row = 0; row < from.rows; row += word_bytes) {
    vector_register bytes = columns_.owner().new_vector();
    const vector_register shifted = columns_.owner().new_vector();
    const Xbyak::Xmm& x = columns_.all(bytes);
    vector_constant spread{};
    for (std::size_t i = 0; i < spread.size(); ++i) {
      const auto byte =
          static_cast<int>(i % lane_bytes / word_bytes * word_bytes + i % word_bytes / 2);
      spread.at(i) = i % 2 == 0 ? static_cast<std::uint8_t>(byte + row / 2) : shuffled_zero;
    }
    code.vpshufb(x, columns_.all(from.bits), columns_.backend().constant(spread));
    columns_.shift(shifted, bytes, 4);
    columns_.merge(bytes, shifted);
    columns_.keep(bytes, bytes, 0x0F0F0F0F);
    if (key_.source().type == data_type::s4) {
      code.vxorps(x, x, columns_.each(0x08080808));
      code.vpaddb(x, x, columns_.each(0xF8F8F8F8));
    }
    columns_.shift(bytes, bytes, first_bit_of(from.first_row));
    add(std::move(bytes), from.first_row + row, std::min(word_bytes, from.rows - row));
  }
}

bool conversion_stage::takes_halves() const {
  return packing::goes_through_f32(key_.converts) && decodes_as_f16(key_.source().type);
}

void conversion_stage::encode_batch(int end_row) {
  const int first_row = end_row - static_cast<int>(batch_.size());
  vector_list values;
  for (vector_register& row : batch_) values.emplace_back(std::move(row));
  batch_.clear();
  if (is_scaled()) scale(values, first_row);

  const data_type_row& src = row_of(key_.source().type);
  const float_facts facts{.fit_bf16 = !is_scaled() && src.bits <= 8,
                          .plain_nans = is_scaled() || src.code != encoding::ieee,
                          .are_scaled = is_scaled()};
  for (word& part :
       encode(columns_, key_.destination().type, std::move(values), first_row, facts)) {
    add(std::move(part.bits), part.first_row, part.rows);
  }
}

void conversion_stage::scale(const vector_list& rows, int row) {
  assembler& code = columns_.code();
  for (const vector_register& values : rows) {
    const Xbyak::Xmm x = columns_.all(values);
    if (key_.converts == conversion::dequantize) {
      if (zero_points_) code.vsubps(x, x, zero_points_->of_row(row));
      if (scales_) code.vmulps(x, x, scales_->of_row(row));
    } else {
      if (scales_) code.vdivps(x, x, scales_->of_row(row));
      if (zero_points_) {
        columns_.backend().round_floats(x);
        code.vaddps(x, x, zero_points_->of_row(row));
      }
    }
    ++row;
  }
  // Which of several NaNs survives depends on the order of operands, so none does.
  if (!row_of(key_.destination().type).is_integer()) make_nans_plain(columns_, rows);
}

void conversion_stage::add(vector_register bits, int first_row, int rows) {
  if (filling_) {
    columns_.merge(filling_->bits, bits);
    filling_->rows += rows;
  } else {
    filling_.emplace(word{std::move(bits), first_row, rows});
  }
  const int end = first_row + rows;
  if (end != rows_ && first_bit_of(end) != 0) return;
  word full = std::move(*filling_);
  filling_.reset();
  next_(std::move(full));
}

void flip_signs(const tile_columns& columns, const Xbyak::Xmm& vector, int rows, int bits) {
  const std::uint32_t signs = bits == 4 ? 0x88888888 : 0x80808080;
  columns.code().vxorps(columns.all(vector), columns.all(vector),
                        columns.each(signs >> (word_bits - bits * rows)));
}

}  // namespace tilepack::jit
