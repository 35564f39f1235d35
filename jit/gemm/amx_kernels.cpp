// Up to 2 x 2 tiles of sums, so that each tile of A and B that is loaded feeds two dot products.
#include <cstddef>
#include <memory>

#include "jit/emit/value.hpp"
#include "jit/gemm/generator.hpp"
#include "jit/gemm/k_runs.hpp"

namespace tilepack::jit {
namespace {

using multiplying::tile_call;
using Xbyak::Tmm;

constexpr int tile_rows = multiplying::amx_tile_rows;

class amx_microkernel {
 public:
  amx_microkernel(const multiplying::microkernel_family& family, int row_halves, int strips)
      : family_(family), row_halves_(row_halves), strips_(strips), run_(function_, strips) {}

  std::vector<std::uint8_t> run() {
    Xbyak::Label from_zero;
    Xbyak::Label started;
    code().cmp(code().qword[function::argument(2) + offsetof(tile_call, accumulates)], 0);
    code().je(from_zero, assembler::T_NEAR);
    for_each_sum([&](const Tmm& sum, const Xbyak::Address& at) { code().tileloadd(sum, at); });
    code().jmp(started, assembler::T_NEAR);
    code().L(from_zero);
    for_each_sum([&](const Tmm& sum, const Xbyak::Address& /*at*/) { code().tilezero(sum); });
    code().L(started);

    for_each_run(function_, run_, tile_rows, [&] { walk_run(); });
    for_each_sum([&](const Tmm& sum, const Xbyak::Address& at) { code().tilestored(at, sum); });
    return function_.finish();
  }

 private:
  assembler& code() { return function_.code(); }

  // Borrows the registers of a run, while none is under way.
  template <class Emit>
  void for_each_sum(Emit emit) {
    code().mov(run_.a, call_field(offsetof(tile_call, sums)));
    code().mov(run_.a_line, call_field(offsetof(tile_call, sums_line_bytes)));
    code().imul(run_.a_lower, run_.a_line, tile_rows);
    code().add(run_.a_lower, run_.a);
    for (int half = 0; half < row_halves_; ++half) {
      for (int strip = 0; strip < strips_; ++strip) {
        emit(Tmm(multiplying::sums_tile(half, strip)),
             code().ptr[rows_of(half) + static_cast<std::size_t>(strip) * cache_line_bytes]);
      }
    }
  }

  Xbyak::RegExp rows_of(int half) const {
    return (half == 0 ? run_.a : run_.a_lower) + run_.a_line;
  }

  // A run with tiles of less than full depth has one step, so every advance is a full one.
  void walk_run() {
    const general_register b_step = function_.new_general();
    code().imul(b_step, run_.b_line, tile_rows);
    const Xbyak::Label again = code().L();
    for (int half = 0; half < row_halves_; ++half) {
      code().tileloadd(Tmm(multiplying::a_tile(half)), code().ptr[rows_of(half)]);
      for (int strip = 0; strip < strips_; ++strip) {
        const Tmm b(multiplying::b_tile(strip));
        if (half == 0) {
          code().tileloadd(b, code().ptr[run_.b[static_cast<std::size_t>(strip)] + run_.b_line]);
        }
        dot(Tmm(multiplying::sums_tile(half, strip)), Tmm(multiplying::a_tile(half)), b);
      }
    }
    code().add(run_.a, cache_line_bytes);
    code().add(run_.a_lower, cache_line_bytes);
    for (const general_register& strip : run_.b) code().add(strip, b_step);
    code().dec(run_.steps);
    code().jnz(again);
  }

  void dot(const Tmm& sum, const Tmm& a, const Tmm& b) {
    if (!family_.is_integer()) return code().tdpbf16ps(sum, a, b);
    const bool b_is_signed = family_.b_type == data_type::s8;
    if (family_.a_type == data_type::s8) {
      return b_is_signed ? code().tdpbssd(sum, a, b) : code().tdpbsud(sum, a, b);
    }
    b_is_signed ? code().tdpbusd(sum, a, b) : code().tdpbuud(sum, a, b);
  }

  const multiplying::microkernel_family& family_;
  function function_;
  int row_halves_;
  int strips_;
  run_registers run_;
};

}  // namespace

std::vector<std::uint8_t> generate_amx_microkernel(const multiplying::microkernel_family& family,
                                                   int row_halves, int strips) {
  return std::make_unique<amx_microkernel>(family, row_halves, strips)->run();
}

}  // namespace tilepack::jit
