// What differs between AVX2 and AVX-512: moving part of a vector, and crossing its 128-bit lanes.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include <tilepack/options.hpp>

#include "jit/emit/function.hpp"
#include "jit/emit/move_log.hpp"
#include "jit/emit/short_list.hpp"
#include "jit/emit/value.hpp"

namespace tilepack::jit {

inline constexpr int lane_bytes = 16;
inline constexpr std::uint8_t compare_unordered = 3;

using vector_list = short_list<vector_register, 32>;

// The narrowest vector that holds `bytes`.
inline int vector_bytes_for(dim bytes) {
  if (bytes <= 16) return 16;
  return bytes <= 32 ? 32 : 64;
}

// From a table: Xbyak fills a register's bit fields one by one, and copying it right after stalls.
extern const std::array<Xbyak::Xmm, std::size_t{3} * 32> vectors_by_width;

inline const Xbyak::Xmm& sized(const Xbyak::Xmm& vector, int bytes) {
  const auto width = static_cast<std::size_t>(vector_bytes_for(bytes) / 32);
  return vectors_by_width[width * 32 + static_cast<std::size_t>(vector.getIdx())];
}

// Xbyak takes a permute's registers, of 32 or 64 bytes, as this type.
inline Xbyak::Ymm as_wide(const Xbyak::Xmm& vector, int bytes) {
  return Xbyak::Ymm(vector.getIdx(), sized(vector, bytes).getKind(), 8 * vector_bytes_for(bytes));
}

inline int width_bytes(const Xbyak::Xmm& vector) { return static_cast<int>(vector.getBit()) / 8; }

// An address `bytes` further on.
inline Xbyak::RegExp moved(const Xbyak::RegExp& address, int bytes) {
  return address + static_cast<std::size_t>(bytes);
}

// The leading elements of a vector, ready to be moved.
struct vector_part {
  int element_bytes;
  int bytes;  // with a mask, the most that it can enable
  std::optional<Xbyak::Opmask> mask;
  bool mask_varies = false;
};

class vector_backend {
 public:
  explicit vector_backend(function& owner) : owner_(owner) {}
  vector_backend(const vector_backend&) = delete;
  vector_backend& operator=(const vector_backend&) = delete;
  virtual ~vector_backend() = default;

  virtual int vector_bytes() const = 0;
  virtual bool has_masks() const = 0;

  // The moves below note themselves. A tile that moves memory by other means notes that here.
  move_log& log() const { return log_; }

  // Memory that holds a whole vector of these bytes, or of these 32 bits over and over.
  Xbyak::Address constant(const vector_constant& bytes) const;
  Xbyak::Address repeated(std::uint32_t bits) const;

  // The first `count` elements of a vector. Valid until the next call, which may reuse its mask.
  // Only a back end with masks takes a run-time `count`.
  virtual vector_part leading(const value& count, int element_bytes) = 0;

  // These touch the part's bytes and no other. A load clears the rest of the register.
  virtual void load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                    const vector_part& part) = 0;
  virtual void store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector,
                     const vector_part& part) = 0;

  // Exactly `bytes` of the lowest lane, in as few unmasked pieces as there are bits in that number.
  // The load clears the rest of the register. The store starts at `first_byte` of the lane.
  void load_pieces(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int bytes) const;
  void store_pieces(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, int first_byte,
                    int bytes) const;

  // Replaces 1, 2, 4 or 8 bytes of the lowest lane, and clears the lanes above.
  void insert_piece(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int first_byte,
                    int bytes) const;

  // Moves `bytes` from `first_byte` on, a multiple of that, to the start of `result`.
  virtual void extract(const Xbyak::Xmm& result, const Xbyak::Xmm& vector, int first_byte,
                       int bytes) = 0;

  // Where `tested` holds a NaN, `value` takes the replacement's 32 bits. All have one width.
  virtual void replace_nans(const Xbyak::Xmm& value, const Xbyak::Xmm& tested,
                            const Xbyak::Operand& replacement) = 0;

  // To the nearest whole number, and from halfway to the even one.
  virtual void round_floats(const Xbyak::Xmm& value) = 0;

  // Replaces slot number `slot` of `vector`, which is cut into slots of `slot_bytes`.
  virtual void insert(const Xbyak::Xmm& vector, const Xbyak::Operand& source, int slot,
                      int slot_bytes) = 0;

  // Loads 32-bit words into the start of a lane that holds zeros, if one instruction can.
  virtual bool insert_words(const Xbyak::Xmm& /*vector*/, const Xbyak::RegExp& /*from*/,
                            int /*lane*/, int /*words*/) {
    return false;
  }

  // Loads and interleaves the first `rows` of a group, if this back end has a way to spare shuffles
  // on that shape. Otherwise it emits nothing and returns no register.
  using row_address = std::function<Xbyak::RegExp(int row)>;
  virtual vector_list load_interleaved(int /*rows*/, int /*k_group*/, int /*columns*/,
                                       const row_address& /*address_of*/) {
    return {};
  }

  // For any other shape: how many registers `interleave` wants the rows in, dealt out in turn.
  virtual int registers_for_rows(int k_group, const value& columns) const = 0;

  // Returns vectors that hold, in order, each column's group of the rows' elements.
  virtual vector_list interleave(vector_list rows, int k_group, int columns) = 0;

 protected:
  function& owner() const { return owner_; }
  assembler& code() const { return owner_.code(); }

  // One unmasked instruction moves 4, 8, 16, 32 or 64 bytes.
  static bool is_plain_move(int bytes) { return bytes >= 4 && (bytes & (bytes - 1)) == 0; }
  void plain_load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int bytes) const;
  void plain_store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, int bytes) const;
  void shift_lane_down(const Xbyak::Xmm& result, const Xbyak::Xmm& lane, int bytes) const;

 private:
  void load_piece(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int first_byte,
                  int bytes) const;

  function& owner_;
  mutable move_log log_;
};

std::unique_ptr<vector_backend> make_avx2_backend(function& owner);
std::unique_ptr<vector_backend> make_avx512_backend(function& owner, bool has_vbmi);
std::unique_ptr<vector_backend> make_backend(function& owner, isa target);

}  // namespace tilepack::jit
