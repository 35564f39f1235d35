// AVX-512 F, BW, VL and DQ, and VBMI where there is one. Parts move under masks.
#include <cstddef>
#include <iterator>

#include "jit/emit/lane_shuffles.hpp"
#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {
namespace {

// The words in a vector, which are the columns of a destination line.
constexpr int columns_in_line = 16;

// A permute's table, of `index(i)` for each element i.
template <class Index>
vector_constant permute_indices(int index_bytes, Index index) {
  vector_constant indices{};
  for (int byte = 0; byte < std::ssize(indices); byte += index_bytes) {
    indices.at(static_cast<std::size_t>(byte)) =
        static_cast<std::uint8_t>(index(byte / index_bytes));
  }
  return indices;
}

// Where element i of `rows` interleaved rows lies, if they are end to end. It repeats after them.
int before_interleaving(int i, int rows, int row_length) {
  return i % rows * row_length + i / rows % row_length;
}

class avx512_backend final : public vector_backend {
 public:
  avx512_backend(function& owner, bool has_vbmi) : vector_backend(owner), has_vbmi_(has_vbmi) {}

  int vector_bytes() const override { return 64; }
  bool has_masks() const override { return true; }

  vector_part leading(const value& count, int element_bytes) override {
    const int bytes = to_int32(count.most() * element_bytes);
    if (count.is_constant() && (is_plain_move(bytes) || bytes < 3))
      return {element_bytes, bytes, std::nullopt};
    return {element_bytes, bytes, mask_of(count), !count.is_constant()};
  }

  void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, const vector_part& part) override {
    if (!part.mask) return load_pieces(vector, from, part.bytes);
    note(direction::load, part);
    const Xbyak::Xmm masked = sized(vector, part.bytes) | *part.mask | code().T_z;
    const Xbyak::Address address = code().ptr[from];
    if (part.element_bytes == 1) return code().vmovdqu8(masked, address);
    if (part.element_bytes == 2) return code().vmovdqu16(masked, address);
    code().vmovdqu32(masked, address);
  }

  void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, const vector_part& part) override {
    if (!part.mask && part.bytes < 4) return store_pieces(to, vector, 0, part.bytes);
    note(direction::store, part);
    if (!part.mask) return plain_store(to, vector, part.bytes);
    const Xbyak::Address masked = code().ptr[to] | *part.mask;
    if (part.element_bytes == 1) return code().vmovdqu8(masked, sized(vector, part.bytes));
    if (part.element_bytes == 2) return code().vmovdqu16(masked, sized(vector, part.bytes));
    code().vmovdqu32(masked, sized(vector, part.bytes));
  }

  void extract(const Xbyak::Xmm& result, const Xbyak::Xmm& vector, int first_byte,
               int bytes) override {
    constexpr std::uint8_t upper_half = 0xEE;
    if (bytes > lane_bytes)
      return code().vshufi32x4(zmm(result), zmm(vector), zmm(vector), upper_half);
    if (first_byte < lane_bytes) return shift_lane_down(result, vector, first_byte);
    code().vextracti32x4(sized(result, lane_bytes), zmm(vector),
                         static_cast<std::uint8_t>(first_byte / lane_bytes));
    shift_lane_down(result, result, first_byte % lane_bytes);
  }

  // No part is in use while a value is computed, so the scratch mask is free.
  void replace_nans(const Xbyak::Xmm& value, const Xbyak::Xmm& tested,
                    const Xbyak::Operand& replacement) override {
    code().vcmpps(owner().scratch_mask(), tested, tested, compare_unordered);
    code().vblendmps(value | owner().scratch_mask(), value, replacement);
  }

  void round_floats(const Xbyak::Xmm& value) override { code().vrndscaleps(value, value, 0); }

  void insert(const Xbyak::Xmm& vector, const Xbyak::Operand& source, int slot,
              int slot_bytes) override {
    const auto position = static_cast<std::uint8_t>(slot);
    if (slot_bytes == 32) return code().vinserti64x4(zmm(vector), zmm(vector), source, position);
    // A narrower insert would clear the lanes above it, but slots fill in ascending order.
    const Xbyak::Ymm ymm(vector.getIdx());
    if (slot == 1) return code().vinserti128(ymm, ymm, source, position);
    code().vinserti32x4(zmm(vector), zmm(vector), source, position);
  }

  // A broadcast of the whole piece, under a mask that picks its place, needs no shuffle port.
  bool insert_words(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int lane,
                    int words) override {
    if (words > 2) return false;
    const auto mask = owner().hoisted_mask(1U << (lane * 4 / words));
    if (!mask) return false;
    log().whole(direction::load, 4 * words);
    const Xbyak::Ymm place = as_wide(vector, (lane + 1) * lane_bytes) | *mask;
    words == 2 ? code().vpbroadcastq(place, code().ptr[from])
               : code().vpbroadcastd(place, code().ptr[from]);
    return true;
  }

  // Two rows that each fill a vector come as their first halves in order, and their second halves
  // swapped. That way both inserts start from one load.
  vector_list load_interleaved(int rows, int k_group, int columns,
                               const row_address& address_of) override {
    constexpr int half_bytes = 2 * lane_bytes;
    vector_list loaded;
    if (k_group != 2 || columns != 2 * columns_in_line) return loaded;
    const Xbyak::Zmm first = zmm(loaded.emplace_back(owner().new_vector()));
    const Xbyak::Zmm second = zmm(loaded.emplace_back(owner().new_vector()));
    code().vmovups(first, code().ptr[address_of(0)]);
    log().whole(direction::load, 2 * half_bytes);
    if (rows == 1) {
      const Xbyak::Xmm& zeros = sized(second, half_bytes);
      code().vpxor(zeros, zeros, zeros);
      code().vinserti64x4(second, first, zeros, 0);
      code().vmovups(sized(first, half_bytes), sized(first, half_bytes));  // clears the rest
    } else {
      const Xbyak::RegExp below = address_of(1);
      code().vinserti64x4(second, first, code().ptr[moved(below, half_bytes)], 0);
      code().vinserti64x4(first, first, code().ptr[below], 1);
      log().whole(direction::load, half_bytes);
    }
    interleave_slots(first, k_group, false);
    interleave_slots(second, k_group, true);
    return loaded;
  }

  // Inserts from memory need no shuffle port, and leave one permute for each line stored. Where
  // rows would be inserted from registers, a permute of two vectors takes over some of that work.
  int registers_for_rows(int k_group, const value& columns) const override {
    if (k_group == 1 || columns.most() * 4 <= lane_bytes ||
        columns.is(dim{k_group} * columns_in_line))
      return k_group;
    if (k_group == 2) return columns.is(columns_in_line) || columns.is(columns_in_line / 2) ? 1 : 2;
    return columns.most() > columns_in_line / 2 && columns.most() <= columns_in_line ? 1 : 2;
  }

  vector_list interleave(vector_list rows, int k_group, int columns) override {
    if (k_group == 1) return rows;
    if (columns * 4 <= lane_bytes) {
      return interleave_in_lanes(owner(), std::move(rows), 4 / k_group, lane_bytes, 1);
    }
    if (columns == k_group * columns_in_line) {
      // Each lane first gets the columns that the same lane of the stored vectors will hold.
      const int run = 4 / k_group;
      const auto word = [&](int i) { return (i % 4 / run * 4 + i / 4) * run + i % run; };
      for (const vector_register& row : rows)
        code().vpermd(zmm(row), zmm(indices_for(zmm(row), 4, word)), zmm(row));
      return interleave_in_lanes(owner(), std::move(rows), run, vector_bytes(), k_group);
    }
    const int width = vector_bytes_for(dim{columns} * 4);
    if (rows.size() == 1) {
      interleave_slots(sized(rows[0], width), k_group, false);
      return rows;
    }
    if (columns <= columns_in_line) {
      vector_list line;
      interleave_two(sized(line.emplace_back(std::move(rows[0])), width), sized(rows[1], width),
                     k_group, 0);
      return line;
    }
    vector_list lines;
    code().vmovups(zmm(lines.emplace_back(owner().new_vector())), zmm(rows[0]));
    interleave_two(zmm(lines[0]), zmm(rows[1]), k_group, 0);
    interleave_two(zmm(lines.emplace_back(std::move(rows[0]))), zmm(rows[1]), k_group,
                   columns_in_line);
    return lines;
  }

 private:
  static Xbyak::Zmm zmm(const Xbyak::Xmm& vector) { return Xbyak::Zmm(vector.getIdx()); }

  template <class Index>
  Xbyak::Xmm indices_for(const Xbyak::Xmm& vector, int index_bytes, Index index) {
    const int width = width_bytes(vector);
    return sized(owner().hoisted_vector(permute_indices(index_bytes, index), width), width);
  }

  // The rows lie end to end in `line`. With `swapped`, the second of two comes first.
  void interleave_slots(const Xbyak::Xmm& line, int k_group, bool swapped) {
    const int columns = width_bytes(line) / 4;
    const auto element = [&](int i) {
      return before_interleaving(swapped ? i ^ 1 : i, k_group, columns);
    };
    if (has_vbmi_) {
      // Even for 16-bit elements: Intel's cores take longer over `vpermw`.
      const int size = 4 / k_group;
      const auto byte = [&](int i) { return element(i / size) * size + i % size; };
      return code().vpermb(line, indices_for(line, 1, byte), line);
    }
    if (k_group == 2) return code().vpermw(line, indices_for(line, 2, element), line);
    const auto word = [](int i) { return before_interleaving(i, 4, 4); };
    code().vpermd(zmm(line), zmm(indices_for(line, 4, word)), line);
    interleave_bytes_in_lanes(line);
  }

  // `even` holds rows 0 and 2, and becomes a line from `first_column` on. `odd` holds 1 and 3.
  void interleave_two(const Xbyak::Xmm& even, const Xbyak::Xmm& odd, int k_group,
                      int first_column) {
    const int words = width_bytes(even) / 4;
    if (k_group == 2) {
      const auto element = [&](int i) {
        return first_column + before_interleaving(i, 2, 2 * words);
      };
      return code().vpermt2w(even, indices_for(even, 2, element), odd);
    }
    if (has_vbmi_) {
      const auto byte = [&](int i) {
        return (i % 2 * 2 + i % 4 / 2) * 2 * words + first_column + i / 4;
      };
      return code().vpermt2b(even, indices_for(even, 1, byte), odd);
    }
    const auto word = [&](int i) {
      const int row = i % 4;
      return row % 2 * words + row / 2 * words / 2 + first_column / 4 + i / 4;
    };
    code().vpermt2d(even, indices_for(even, 4, word), odd);
    interleave_bytes_in_lanes(even);
  }

  // Each lane holds four columns of four rows.
  void interleave_bytes_in_lanes(const Xbyak::Xmm& line) {
    const auto byte = [](int i) { return before_interleaving(i, 4, 4); };
    code().vpshufb(line, line, indices_for(line, 1, byte));
  }

  // A tile has fewer than 32 masked elements in a line.
  static std::uint32_t leading_bits(dim count) { return (1U << count) - 1; }

  void note(direction way, const vector_part& part) const {
    if (!part.mask) return log().whole(way, part.bytes);
    // A mask that varies may enable a whole vector of 32 elements.
    const int elements = part.bytes / part.element_bytes;
    log().masked(way, elements < 32 ? leading_bits(elements) : ~0U, part.element_bytes,
                 part.mask_varies);
  }

  Xbyak::Opmask mask_of(const value& count) {
    const Xbyak::Opmask& scratch = owner().scratch_mask();
    if (count.is_constant()) {
      const std::uint32_t bits = leading_bits(count.most());
      if (const auto hoisted = owner().hoisted_mask(bits)) return *hoisted;
      owner().set_mask(scratch, bits);
      return scratch;
    }
    const general_register bits = owner().new_general();
    code().mov(bits.cvt32(), ~0U);
    code().bzhi(bits.cvt32(), bits.cvt32(), count.reg().cvt32());
    code().kmovd(scratch, bits.cvt32());
    return scratch;
  }

  bool has_vbmi_;
};

}  // namespace

std::unique_ptr<vector_backend> make_avx512_backend(function& owner, bool has_vbmi) {
  return std::make_unique<avx512_backend>(owner, has_vbmi);
}

}  // namespace tilepack::jit
