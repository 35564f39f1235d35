#include "jit/pack/block_values_reader.hpp"

#include <vector>

#include "jit/emit/decoder.hpp"
#include "jit/pack/word_reader.hpp"

namespace tilepack::jit {

Xbyak::Xmm block_values_reader::of_row(int row) {
  const auto held = buffer_.held_values();
  if (!held.empty()) return columns_.all(held[static_cast<std::size_t>(row)]);
  if (values_ && !buffer_.varies_with_rows()) return columns_.all(*values_);
  values_.reset();
  const bool is_shared = !buffer_.varies_with_columns();
  const data_type type = buffer_.form().type;
  if (is_shared && type == data_type::f32) {
    columns_.code().vbroadcastss(columns_.all(values_.emplace(columns_.owner().new_vector())),
                                 columns_.code().ptr[buffer_.at(row, 0)]);
    columns_.backend().log().whole(direction::load, word_bytes);
  } else {
    const tile_columns loaded(columns_.owner(), columns_.backend(),
                              is_shared ? value(1) : columns_.count());
    const std::vector<word> words = word_reader(loaded, buffer_).read(row, 1, decodes_as_f16(type));
    const vector_register& decoded =
        values_.emplace(decoder(loaded, type, words.front(), false).next_row());
    if (is_shared) columns_.code().vpbroadcastd(columns_.all(decoded), decoded);
  }
  buffer_.forget();
  return columns_.all(*values_);
}

}  // namespace tilepack::jit
