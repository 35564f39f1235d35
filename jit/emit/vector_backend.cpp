#include "jit/emit/vector_backend.hpp"

#include <algorithm>
#include <bit>

namespace tilepack::jit {
namespace {

// The largest power of two that fits in what is left, and that `position` is a multiple of.
int piece_at(int position, int left) {
  const auto largest = static_cast<int>(std::bit_floor(static_cast<unsigned>(left)));
  return position == 0 ? largest : std::min(largest, position & -position);
}

}  // namespace

constexpr std::array<Xbyak::Xmm, std::size_t{3}* 32> vectors_by_width = [] {
  constexpr std::array kinds{Xbyak::Operand::XMM, Xbyak::Operand::YMM, Xbyak::Operand::ZMM};
  std::array<Xbyak::Xmm, std::size_t{3} * 32> all;
  for (std::size_t i = 0; i < all.size(); ++i) {
    all.at(i) = Xbyak::Xmm(kinds.at(i / 32), static_cast<int>(i % 32));
  }
  return all;
}();

void vector_backend::plain_load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                                int bytes) const {
  const Xbyak::Address address = code().ptr[from];
  if (bytes == 4) return code().vmovd(sized(vector, bytes), address);
  if (bytes == 8) return code().vmovq(sized(vector, bytes), address);
  code().vmovups(sized(vector, bytes), address);
}

void vector_backend::plain_store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector,
                                 int bytes) const {
  const Xbyak::Address address = code().ptr[to];
  if (bytes == 4) return code().vmovd(address, sized(vector, bytes));
  if (bytes == 8) return code().vmovq(address, sized(vector, bytes));
  code().vmovups(address, sized(vector, bytes));
}

Xbyak::Address vector_backend::constant(const vector_constant& bytes) const {
  return owner_.in_memory(bytes, vector_bytes());
}

Xbyak::Address vector_backend::repeated(std::uint32_t bits) const {
  vector_constant bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes.at(i) = static_cast<std::uint8_t>(bits >> (i % sizeof bits * 8));
  }
  return constant(bytes);
}

void vector_backend::insert_piece(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                                  int first_byte, int bytes) const {
  load_piece(vector, from, first_byte, bytes);
  log_.end_run(direction::load);
}

void vector_backend::load_piece(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int first_byte,
                                int bytes) const {
  log_.piece(bytes);
  const Xbyak::Xmm lane = sized(vector, lane_bytes);
  const auto place = static_cast<std::uint8_t>(first_byte / bytes);
  if (bytes == 1) return code().vpinsrb(lane, lane, code().ptr[from], place);
  if (bytes == 2) return code().vpinsrw(lane, lane, code().ptr[from], place);
  if (bytes == 4) return code().vpinsrd(lane, lane, code().ptr[from], place);
  code().vpinsrq(lane, lane, code().ptr[from], place);
}

void vector_backend::load_pieces(const Xbyak::Xmm& vector, const Xbyak::RegExp& from,
                                 int bytes) const {
  int done = bytes >= 4 ? piece_at(0, bytes) : 0;
  if (done != 0) {
    plain_load(vector, from, done);
    log_.piece(done);
  } else {
    code().vpxor(sized(vector, lane_bytes), sized(vector, lane_bytes), sized(vector, lane_bytes));
  }
  for (int piece = 0; done < bytes; done += piece) {
    piece = piece_at(done, bytes - done);
    load_piece(vector, moved(from, done), done, piece);
  }
  log_.end_run(direction::load);
}

void vector_backend::store_pieces(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, int first_byte,
                                  int bytes) const {
  const Xbyak::Xmm lane = sized(vector, lane_bytes);
  for (int done = 0, piece = 0; done < bytes; done += piece) {
    piece = piece_at(first_byte + done, bytes - done);
    log_.piece(piece);
    const Xbyak::Address address = code().ptr[moved(to, done)];
    const auto place = static_cast<std::uint8_t>((first_byte + done) / piece);
    if (place == 0 && piece >= 4) {
      plain_store(moved(to, done), lane, piece);
    } else if (piece == 8) {
      code().vmovhps(address, lane);
    } else if (piece == 4) {
      code().vpextrd(address, lane, place);
    } else {
      piece == 2 ? code().vpextrw(address, lane, place) : code().vpextrb(address, lane, place);
    }
  }
  log_.end_run(direction::store);
}

void vector_backend::shift_lane_down(const Xbyak::Xmm& result, const Xbyak::Xmm& lane,
                                     int bytes) const {
  if (bytes == 0) return;
  code().vpsrldq(sized(result, lane_bytes), sized(lane, lane_bytes),
                 static_cast<std::uint8_t>(bytes));
}

std::unique_ptr<vector_backend> make_backend(function& owner, isa target) {
  if (target < isa::avx512) return make_avx2_backend(owner);
  return make_avx512_backend(owner, target >= isa::avx512_bf16);
}

}  // namespace tilepack::jit
