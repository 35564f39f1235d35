// Rows by vectors of sums stay in registers while each group of K is broadcast against B.
#include <cstddef>
#include <memory>
#include <optional>

#include "jit/emit/vector_backend.hpp"
#include "jit/gemm/generator.hpp"
#include "jit/gemm/k_runs.hpp"
#include "jit/gemm/widening.hpp"

namespace tilepack::jit {
namespace {

using multiplying::dot_method;
using multiplying::prefetch_walk;
using multiplying::tile_call;

constexpr int group_bytes = 4;
constexpr int upper_rows = 3;  // an index register reaches rows 0, 1 and 2

class microkernel {
 public:
  microkernel(const multiplying::microkernel_family& family, int rows, int strips)
      : family_(family),
        function_(family.has_masks() ? vector_file::evex : vector_file::vex),
        rows_(rows),
        vector_bytes_(family.has_masks() ? 64 : 32),
        vectors_(strips * static_cast<int>(cache_line_bytes) / vector_bytes_),
        run_(function_, strips) {
    for (int i = 0; i < rows * vectors_; ++i) sums_.emplace_back(function_.new_vector());
  }

  std::vector<std::uint8_t> run() {
    if (family_.has_masks()) {
      code().kmovd(function_.scratch_mask(), call_field(offsetof(tile_call, last_strip_mask)));
    }
    for (const vector_register& sum : sums_) clear(sum);
    prefetch_sums();
    walk_k();
    store_sums();
    return function_.finish();
  }

 private:
  assembler& code() { return function_.code(); }
  Xbyak::Xmm wide(const Xbyak::Xmm& vector) const { return sized(vector, vector_bytes_); }
  Xbyak::Xmm sum(int row, int vector) const {
    return wide(sums_[static_cast<std::size_t>(row) * static_cast<std::size_t>(vectors_) +
                      static_cast<std::size_t>(vector)]);
  }
  bool is_masked(int vector) const { return family_.has_masks() && vector == vectors_ - 1; }

  void clear(const Xbyak::Xmm& vector) { code().vxorps(vector, vector, vector); }

  void load(const Xbyak::Xmm& to, const Xbyak::RegExp& from, int vector) {
    code().vmovups(is_masked(vector) ? to | function_.scratch_mask() | code().T_z : to,
                   code().ptr[from]);
  }

  void add(const Xbyak::Xmm& to, const Xbyak::Xmm& addend) {
    jit::add(code(), to, addend, family_.is_integer());
  }

  // Calls `emit(row, first_vector_address)`, with the registers of a run that has ended.
  template <class Emit>
  void for_each_row_of_sums(Emit emit) {
    code().mov(run_.a, call_field(offsetof(tile_call, sums)));
    for (int row = 0; row < rows_; ++row) {
      if (row > 0) code().add(run_.a, call_field(offsetof(tile_call, sums_line_bytes)));
      emit(row, Xbyak::RegExp(run_.a));
    }
  }

  // They arrive while K is walked.
  void prefetch_sums() {
    for_each_row_of_sums([&](int /*row*/, const Xbyak::RegExp& first) {
      for (std::size_t strip = 0; strip < run_.b.size(); ++strip) {
        code().prefetcht0(code().ptr[first + strip * cache_line_bytes]);
      }
    });
  }

  void walk_k() {
    if (const std::optional<std::uint32_t> bits = b_constant()) {
      const Xbyak::Xmm& lanes = constant_.emplace(function_.new_vector());
      code().mov(prefetched_.cvt32(), *bits);
      code().vmovd(lanes, prefetched_.cvt32());
      code().vpbroadcastd(wide(lanes), lanes);
    }
    code().mov(prefetched_, walk_field(offsetof(prefetch_walk, first)));
    code().mov(run_left_, walk_field(offsetof(prefetch_walk, run_bytes)));
    for_each_run(function_, run_, upper_rows, [&] {
      take_steps(multiplying::steps_per_iteration);
      take_steps(1);
    });
    constant_.reset();
  }

  // Takes `steps` at a time, until fewer are left.
  void take_steps(int steps) {
    const int a_step_bytes = group_bytes * family_.a_growth();
    Xbyak::Label done;
    code().sub(run_.steps, immediate(steps));
    code().jb(done, assembler::T_NEAR);
    const Xbyak::Label again = code().L();
    for (int step = 0; step < steps; ++step) multiply_group(step * a_step_bytes);
    code().add(run_.a, immediate(dim{steps} * a_step_bytes));
    if (rows_ > upper_rows) code().add(run_.a_lower, immediate(dim{steps} * a_step_bytes));
    code().sub(run_.steps, immediate(steps));
    if (steps > 1 && !multiplying::streams_b(rows_)) {
      code().jb(done);
      prefetch_and_repeat(again);
    } else {
      code().jae(again);
    }
    code().L(done);
    code().add(run_.steps, immediate(steps));
  }

  static Xbyak::Address walk_field(std::size_t offset_bytes) {
    return call_field(offsetof(tile_call, prefetch) + offset_bytes);
  }

  // The jump back doubles as the test for a run's end: a second taken branch would slow the loop.
  void prefetch_and_repeat(const Xbyak::Label& again) {
    code().prefetcht1(code().ptr[prefetched_]);
    code().add(prefetched_, walk_field(offsetof(prefetch_walk, step_bytes)));
    code().sub(run_left_, walk_field(offsetof(prefetch_walk, step_bytes)));
    code().jg(again);
    code().add(prefetched_, run_left_);
    code().add(prefetched_, walk_field(offsetof(prefetch_walk, gap_bytes)));
    code().mov(run_left_, walk_field(offsetof(prefetch_walk, run_bytes)));
    code().jmp(again);
  }

  // What B's elements are masked or flipped with, if anything.
  std::optional<std::uint32_t> b_constant() const {
    if (family_.flips_b()) return 0x80808080;
    if (family_.method == dot_method::widened && !family_.is_integer()) return high_half_bits;
    return std::nullopt;
  }

  void multiply_group(int a_offset_bytes) {
    // AVX2 has registers for only one strip of B at a time.
    const int at_once = family_.has_masks() ? vectors_ : vectors_ / static_cast<int>(run_.b.size());
    for (int first = 0; first < vectors_; first += at_once) {
      multiply_part(a_offset_bytes, false, first, first + at_once);
      if (family_.method != dot_method::widened) continue;
      multiply_part(a_offset_bytes + group_bytes, true, first, first + at_once);
    }
    for (const general_register& strip : run_.b) {
      if (multiplying::streams_b(rows_))
        code().prefetcht0(code().ptr[strip + multiplying::stream_ahead_bytes]);
      code().add(strip, run_.b_line);
    }
  }

  void multiply_part(int a_offset_bytes, bool odd, int first_vector, int end_vector) {
    vector_list b;
    for (int vector = first_vector; vector < end_vector; ++vector) {
      const auto bytes = static_cast<std::size_t>(vector) * static_cast<std::size_t>(vector_bytes_);
      const Xbyak::Xmm loaded = wide(b.emplace_back(function_.new_vector()));
      load(loaded, run_.b[bytes / cache_line_bytes] + bytes % cache_line_bytes, vector);
      convert_b(loaded, odd);
    }
    for (int row = 0; row < rows_; ++row) {
      const vector_register a = function_.new_vector();
      Xbyak::RegExp from =
          (row < upper_rows ? run_.a : run_.a_lower) + static_cast<std::size_t>(a_offset_bytes);
      if (row % upper_rows != 0) from = from + run_.a_line * (row % upper_rows);
      code().vbroadcastss(wide(a), code().ptr[from]);
      for (int vector = first_vector; vector < end_vector; ++vector) {
        dot(sum(row, vector), wide(a), wide(b[static_cast<std::size_t>(vector - first_vector)]));
      }
    }
  }

  void convert_b(const Xbyak::Xmm& b, bool odd) {
    const Xbyak::Xmm constant = constant_ ? wide(*constant_) : b;
    if (family_.flips_b()) code().vxorps(b, b, constant);
    if (family_.method == dot_method::widened) widen(code(), b, b, family_.b_type, odd, constant);
  }

  void dot(const Xbyak::Xmm& total, const Xbyak::Xmm& a, const Xbyak::Xmm& b) {
    if (family_.method == dot_method::vector) {
      if (!family_.is_integer()) return code().vdpbf16ps(total, a, b);
      const auto encoding = family_.has_masks() ? Xbyak::EvexEncoding : Xbyak::VexEncoding;
      const bool a_is_unsigned = family_.a_type == data_type::u8;
      return code().vpdpbusd(total, a_is_unsigned ? a : b, a_is_unsigned ? b : a, encoding);
    }
    multiply_add(function_, total, a, b, family_.is_integer());
  }

  void store_sums() {
    const vector_register addend = function_.new_vector();
    const auto for_each_sum = [&](auto emit) {
      for_each_row_of_sums([&](int row, const Xbyak::RegExp& first) {
        for (int vector = 0; vector < vectors_; ++vector) {
          const int offset_bytes = vector * vector_bytes_;
          emit(sum(row, vector), first + static_cast<std::size_t>(offset_bytes), vector);
        }
      });
    };
    if (family_.flips_b()) {
      code().mov(run_.a, call_field(offsetof(tile_call, row_offsets)));
      for (int row = 0; row < rows_; ++row) {
        code().vbroadcastss(wide(addend),
                            code().ptr[run_.a + static_cast<std::size_t>(row) * group_bytes]);
        for (int vector = 0; vector < vectors_; ++vector) add(sum(row, vector), wide(addend));
      }
    }

    Xbyak::Label added;
    code().cmp(code().qword[function::argument(2) + offsetof(tile_call, accumulates)], 0);
    code().je(added, assembler::T_NEAR);
    for_each_sum([&](const Xbyak::Xmm& total, const Xbyak::RegExp& at, int vector) {
      load(wide(addend), at, vector);
      add(total, wide(addend));
    });
    code().L(added);
    for_each_sum([&](const Xbyak::Xmm& total, const Xbyak::RegExp& at, int vector) {
      const Xbyak::Address to = code().ptr[at];
      code().vmovups(is_masked(vector) ? to | function_.scratch_mask() : to, total);
    });
  }

  const multiplying::microkernel_family& family_;
  function function_;
  int rows_;
  int vector_bytes_;
  int vectors_;
  run_registers run_;
  Xbyak::Reg64 prefetched_ = function::argument(0);
  Xbyak::Reg64 run_left_ = function::argument(1);  // bytes, of the run being prefetched
  vector_list sums_;
  std::optional<vector_register> constant_;
};

}  // namespace

std::vector<std::uint8_t> generate_vector_microkernel(const multiplying::microkernel_family& family,
                                                      int rows, int strips) {
  return std::make_unique<microkernel>(family, rows, strips)->run();
}

}  // namespace tilepack::jit
