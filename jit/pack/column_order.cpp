#include "jit/pack/column_order.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <vector>

namespace tilepack::jit {
namespace {

// Some of the bytes of a stored vector: the words of the row that hold them, four to a lane, and
// where in that lane each byte then lies.
struct gathering {
  std::map<int, int> words;  // by place
  vector_constant bytes = [] {
    vector_constant zeros;
    zeros.fill(shuffled_zero);
    return zeros;
  }();
};

// One is enough unless groups are narrower than a word.
std::vector<gathering> gatherings_for(int bytes, const auto& source_of) {
  std::vector<gathering> all;
  for (int lane = 0; lane < bytes; lane += lane_bytes) {
    std::vector<int> seen;
    for (int byte = lane; byte < lane + lane_bytes; ++byte) {
      const int word = source_of(byte) / word_bytes;
      const auto order = static_cast<int>(std::ranges::find(seen, word) - seen.begin());
      if (order == std::ssize(seen)) seen.push_back(word);
      if (order / words_in_lane == std::ssize(all)) all.emplace_back();
      gathering& round = all[static_cast<std::size_t>(order / words_in_lane)];
      round.words[lane / word_bytes + order % words_in_lane] = word;
      round.bytes.at(static_cast<std::size_t>(byte)) = static_cast<std::uint8_t>(
          order % words_in_lane * word_bytes + source_of(byte) % word_bytes);
    }
  }
  return all;
}

// One permute of each loaded vector that it has words of.
vector_register gather_words(const tile_columns& wide, const vector_list& loaded, int words_each,
                             const gathering& round) {
  function& owner = wide.owner();
  assembler& code = wide.code();
  const auto all = [&](const Xbyak::Xmm& vector) { return as_wide(vector, wide.vector_bytes()); };
  vector_constant indices{};
  std::map<std::size_t, std::uint32_t> places_from;  // by loaded vector
  for (const auto& [place, word] : round.words) {
    indices.at(static_cast<std::size_t>(place) * word_bytes) =
        static_cast<std::uint8_t>(word % words_each);
    places_from[static_cast<std::size_t>(word / words_each)] |= 1U << place;
  }
  const vector_register order = owner.new_vector();
  const vector_register taken = owner.new_vector();
  vector_register gathered = owner.new_vector();
  code.vmovups(all(order), wide.backend().constant(indices));
  for (const auto& [vector, places] : places_from) {
    if (vector == places_from.begin()->first) {
      code.vpermd(all(gathered), all(order), all(loaded[vector]));
    } else if (wide.vector_bytes() == 2 * lane_bytes) {
      code.vpermd(all(taken), all(order), all(loaded[vector]));
      code.vpblendd(all(gathered), all(gathered), all(taken), static_cast<std::uint8_t>(places));
    } else {
      owner.set_mask(owner.scratch_mask(), places);
      code.vpermd(all(gathered) | owner.scratch_mask(), all(order), all(loaded[vector]));
    }
  }
  return gathered;
}

}  // namespace

void order_columns(const tile_columns& columns, int runs, tile_buffer& src, tile_buffer& dst,
                   const word_writer& writer) {
  vector_backend& backend = columns.backend();
  const int unit = to_int32(dst.form().group_bits() / 8);
  const int row_bytes = columns.most() * unit;
  const int bytes = std::gcd(backend.vector_bytes(), row_bytes);
  const vector_part whole = backend.leading(bytes / word_bytes, word_bytes);
  // No permute is narrower than two lanes.
  const tile_columns wide(columns.owner(), backend, std::max(bytes, 2 * lane_bytes) / word_bytes);

  vector_list loaded;
  for (int first = 0; first < row_bytes; first += bytes) {
    backend.load(loaded.emplace_back(columns.owner().new_vector()), moved(src.at(0, 0), first),
                 whole);
    if (runs == 1) writer.store(moved(dst.at(0, 0), first), loaded[loaded.size() - 1], whole);
  }
  for (int first = 0; runs > 1 && first < row_bytes; first += bytes) {
    const auto source_of = [&](int byte) {
      const int place = (first + byte) / unit;
      return (place % runs * (columns.most() / runs) + place / runs) * unit + (first + byte) % unit;
    };
    const auto gathered = [&](const gathering& round) {
      vector_register part = gather_words(wide, loaded, bytes / word_bytes, round);
      if (unit < word_bytes)
        wide.code().vpshufb(wide.all(part), wide.all(part), backend.constant(round.bytes));
      return part;
    };
    const std::vector<gathering> rounds = gatherings_for(bytes, source_of);
    const vector_register ordered = gathered(rounds.front());
    for (std::size_t i = 1; i < rounds.size(); ++i) wide.merge(ordered, gathered(rounds[i]));
    writer.store(moved(dst.at(0, 0), first), ordered, whole);
  }
}

}  // namespace tilepack::jit
