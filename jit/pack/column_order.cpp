#include "jit/pack/column_order.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>

namespace tilepack::jit {

// Each vector that is stored takes one permute of every loaded vector that it has words of.
void order_columns(const tile_columns& columns, int runs, tile_buffer& src, tile_buffer& dst,
                   const word_writer& writer) {
  function& owner = columns.owner();
  assembler& code = owner.code();
  vector_backend& backend = columns.backend();
  const int bytes = std::gcd(backend.vector_bytes(), columns.most() * word_bytes);
  const int words = bytes / word_bytes;
  const vector_part whole = backend.leading(words, word_bytes);
  const auto wide = [&](const Xbyak::Xmm& vector) { return as_wide(vector, bytes); };

  vector_list loaded;
  for (int first = 0; first < columns.most(); first += words) {
    backend.load(loaded.emplace_back(owner.new_vector()), src.at(0, first), whole);
  }
  const vector_register order = owner.new_vector();
  const vector_register ordered = owner.new_vector();
  const vector_register taken = owner.new_vector();
  for (int first = 0; first < columns.most(); first += words) {
    vector_constant indices{};
    std::map<std::size_t, std::uint32_t> places_from;  // by loaded vector
    for (int i = 0; i < words; ++i) {
      const int column = (first + i) % runs * (columns.most() / runs) + (first + i) / runs;
      indices.at(static_cast<std::size_t>(i) * word_bytes) =
          static_cast<std::uint8_t>(column % words);
      places_from[static_cast<std::size_t>(column / words)] |= 1U << i;
    }
    code.vmovups(wide(order), backend.constant(indices));
    for (const auto& [vector, places] : places_from) {
      if (vector == places_from.begin()->first) {
        code.vpermd(wide(ordered), wide(order), wide(loaded[vector]));
      } else if (bytes == 2 * lane_bytes) {
        code.vpermd(wide(taken), wide(order), wide(loaded[vector]));
        code.vpblendd(wide(ordered), wide(ordered), wide(taken), static_cast<std::uint8_t>(places));
      } else {
        owner.set_mask(owner.scratch_mask(), places);
        code.vpermd(wide(ordered) | owner.scratch_mask(), wide(order), wide(loaded[vector]));
      }
    }
    writer.store(dst.at(0, first), ordered, whole);
  }
}

}  // namespace tilepack::jit
