#include "jit/emit/vector_backend.hpp"

namespace tilepack::jit {

int vector_bytes_for(dim bytes) {
  if (bytes <= 16) return 16;
  return bytes <= 32 ? 32 : 64;
}

Xbyak::Xmm sized(const Xbyak::Xmm& vector, int bytes) {
  using kind = Xbyak::Operand;
  if (bytes <= 16) return Xbyak::Xmm(kind::XMM, vector.getIdx());
  return {bytes <= 32 ? kind::YMM : kind::ZMM, vector.getIdx()};
}

void vector_backend::plain_load(const Xbyak::Xmm& vector, const Xbyak::RegExp& from, int bytes) {
  const Xbyak::Address address = code().ptr[from];
  if (bytes == 4) return code().vmovd(sized(vector, bytes), address);
  if (bytes == 8) return code().vmovq(sized(vector, bytes), address);
  code().vmovups(sized(vector, bytes), address);
}

void vector_backend::plain_store(const Xbyak::RegExp& to, const Xbyak::Xmm& vector, int bytes) {
  const Xbyak::Address address = code().ptr[to];
  if (bytes == 4) return code().vmovd(address, sized(vector, bytes));
  if (bytes == 8) return code().vmovq(address, sized(vector, bytes));
  code().vmovups(address, sized(vector, bytes));
}

std::unique_ptr<vector_backend> make_backend(function& owner, isa target) {
  if (target < isa::avx512) return make_avx2_backend(owner);
  return make_avx512_backend(owner, target >= isa::avx512_bf16);
}

}  // namespace tilepack::jit
