// Copies rows of A into the form that a kernel reads, 32 elements at a time.
#include <array>
#include <cstddef>
#include <memory>

#include "jit/emit/float_bits.hpp"
#include "jit/gemm/column_lanes.hpp"
#include "jit/gemm/generator.hpp"
#include "src/gemm/quantized_a.hpp"

namespace tilepack::jit {
namespace {

using multiplying::a_copy_args;
using multiplying::a_copy_plan;
using multiplying::a_record;
using form = a_copy_plan::form;
using sum_form = a_copy_plan::sum_form;
using Xbyak::Xmm;

constexpr int ymm_bytes = 32;
constexpr int ymm_words = ymm_bytes / word_bytes;
constexpr int piece_elements = 32;

class a_copier {
 public:
  explicit a_copier(const a_copy_plan& plan) : plan_(plan) {}

  std::vector<std::uint8_t> run() {
    variable rows(f_, argument(&a_copy_args::rows));
    std::array firsts{variable(f_, argument(&a_copy_args::from)),
                      variable(f_, argument(&a_copy_args::to)),
                      variable(f_, argument(&a_copy_args::sums))};
    while_at_least(f_, rows, 1, 1, {}, [&] {
      set_to(code_, from_, firsts[0]);
      set_to(code_, to_, firsts[1]);
      set_to(code_, sums_, firsts[2]);
      emit_row();
      firsts[0].add(argument(&a_copy_args::from_ld_bytes));
      firsts[1].add(argument(&a_copy_args::to_ld_bytes));
      firsts[2].add(plan_.sums == sum_form::of_rows ? word_bytes : dim{sizeof(a_record)});
    });
    return f_.finish();
  }

 private:
  int source_bytes(dim elements) const {
    return to_int32(elements * multiplying::element_bytes(plan_.a_type));
  }
  Xbyak::Address target(int element, int offset_bytes = 0) const {
    return code_.ptr[moved(to_, to_int32(element * plan_.copied_element_bytes()) + offset_bytes)];
  }
  Xbyak::Address each(float number) const { return c_.each(bits_of(number)); }
  void clear_sum() { code_.vxorps(sum_, sum_, sum_); }

  void emit_row() {
    const general_register chunks = f_.new_general();
    set_to(code_, chunks, argument(&a_copy_args::chunks));
    clear_sum();
    const Xbyak::Label again = code_.L();
    if (plan_.quantizes) find_scale();
    for (int first = 0; first < plan_.chunk; first += piece_elements) {
      emit_piece(first);
      if (plan_.segment_rows != 0 && (first + piece_elements) % plan_.segment_rows == 0)
        write_record();
    }
    add_to(f_, from_, source_bytes(plan_.chunk));
    add_to(f_, to_, plan_.chunk, plan_.copied_element_bytes());
    code_.dec(chunks);
    code_.jnz(again);
    if (plan_.sums != sum_form::of_rows) return;
    across(sum_, &assembler::vpaddd);
    code_.vmovd(chunks.cvt32(), sized(sum_, lane_bytes));
    code_.add(code_.dword[sums_], chunks.cvt32());
  }

  vector_register floats_at(int element) {
    vector_register held = f_.new_vector();
    widen(c_, held, code_.ptr[moved(from_, source_bytes(element))], plan_.a_type);
    return held;
  }

  // Leaves the result in every lane.
  template <class Combine>
  void across(const Xmm& x, Combine combine) {
    const vector_register held = f_.new_vector();
    const Xbyak::Ymm other(held.getIdx());
    const Xbyak::Ymm all(x.getIdx());
    code_.vperm2i128(other, all, all, 1);
    (code_.*combine)(all, all, other);
    for (const int order : {0x4E, 0xB1}) {
      code_.vshufps(other, all, all, static_cast<std::uint8_t>(order));
      (code_.*combine)(all, all, other);
    }
  }

  // Sizes are compared as integers, among which a NaN is the largest.
  void find_scale() {
    code_.vmovups(scale_, each(multiplying::least_size_of_a));
    for (int first = 0; first < plan_.chunk; first += ymm_words) {
      const vector_register size = floats_at(first);
      c_.keep(size, size, ~sign_bit);
      code_.vpmaxud(scale_, scale_, c_.all(size));
    }
    across(scale_, &assembler::vpmaxud);
    code_.vmovups(inverse_, each(multiplying::most_code_of_a));
    code_.vdivps(inverse_, inverse_, scale_);
    const vector_register zero_or_nan = f_.new_vector();
    code_.vsubps(c_.all(zero_or_nan), scale_, scale_);
    code_.vdivps(scale_, scale_,
                 each(multiplying::most_code_of_a * (plan_.halves_scales ? 2.0F : 1.0F)));
    code_.vaddps(scale_, scale_, c_.all(zero_or_nan));
  }

  void emit_piece(int first) {
    if (plan_.quantizes) {
      const vector_register bytes = quantized(first);
      return store_bytes(c_.all(bytes), data_type::s8, first);
    }
    if (is_byte_integer(plan_.a_type)) {
      const vector_register bytes = f_.new_vector();
      code_.vmovups(c_.all(bytes), code_.ptr[moved(from_, first)]);
      return store_bytes(c_.all(bytes), plan_.a_type, first);
    }
    for (int i = first; i < first + piece_elements; i += ymm_words) {
      if (plan_.to == form::as_given && source_bytes(i) % ymm_bytes == 0) {
        const vector_register bits = f_.new_vector();
        code_.vmovups(c_.all(bits), code_.ptr[moved(from_, source_bytes(i))]);
        code_.vmovups(target(i), c_.all(bits));
      }
      if (plan_.to == form::as_given && plan_.sums == sum_form::none) continue;
      const vector_register floats = floats_at(i);
      if (plan_.to == form::f32) code_.vmovups(target(i), c_.all(floats));
      if (plan_.sums == sum_form::f32) code_.vsubps(sum_, sum_, c_.all(floats));
    }
  }

  vector_register quantized(int first) {
    vector_list codes;
    for (int i = first; i < first + piece_elements; i += ymm_words) {
      const Xmm& x = c_.all(codes.emplace_back(floats_at(i)));
      code_.vmulps(x, x, inverse_);
      code_.vcvtps2dq(x, x);
    }
    const Xbyak::Ymm bytes(codes[0].getIdx());
    const Xbyak::Ymm other(codes[2].getIdx());
    code_.vpackssdw(bytes, bytes, c_.all(codes[1]));
    code_.vpackssdw(other, other, c_.all(codes[3]));
    code_.vpacksswb(bytes, bytes, other);
    // Packing stays within lanes.
    constexpr std::array<std::uint32_t, 16> in_order{0, 4, 1, 5, 2, 6, 3, 7};
    code_.vmovups(other, backend_->constant(std::bit_cast<vector_constant>(in_order)));
    code_.vpermd(bytes, other, bytes);
    return std::move(codes[0]);
  }

  // Within each `run` bytes, the even ones come first.
  void put_even_first(const Xmm& bytes, std::size_t run) {
    vector_constant order{};
    for (std::size_t i = 0; i < order.size(); ++i) {
      order.at(i) = static_cast<std::uint8_t>(i % lane_bytes - i % run + i % (run / 2) * 2 +
                                              i % run / (run / 2));
    }
    code_.vpshufb(bytes, bytes, backend_->constant(order));
  }

  void store_bytes(const Xmm& bytes, data_type type, int first) {
    const vector_register held = f_.new_vector();
    const Xmm& work = c_.all(held);
    if (plan_.to != form::as_given) put_even_first(bytes, plan_.to == form::words ? 4 : 8);
    if (plan_.sums != sum_form::none) {
      code_.vmovups(work, c_.each(0x01010101));
      type == data_type::s8 ? code_.vpmaddubsw(work, work, bytes)
                            : code_.vpmaddubsw(work, bytes, work);
      if (plan_.sums == sum_form::of_rows) code_.vpmaddwd(work, work, c_.each(in_both_halves(1)));
      plan_.sums == sum_form::of_rows ? code_.vpaddd(sum_, sum_, work)
                                      : code_.vpaddw(sum_, sum_, work);
    }
    if (plan_.to != form::words) return code_.vmovups(target(first), bytes);
    for (const int half : {0, 1}) {
      if (half == 1) backend_->extract(bytes, bytes, lane_bytes, lane_bytes);
      const Xmm& lane = sized(bytes, lane_bytes);
      type == data_type::s8 ? code_.vpmovsxbw(work, lane) : code_.vpmovzxbw(work, lane);
      code_.vmovups(target(first, half * ymm_bytes), work);
    }
  }

  void write_record() {
    if (plan_.sums == sum_form::f32) {
      constexpr void (Xbyak::CodeGenerator::*add_floats)(
          const Xmm&, const Xbyak::Operand&, const Xbyak::Operand&) = &assembler::vaddps;
      across(sum_, add_floats);
    } else if (plan_.sums != sum_form::none) {
      across(sum_, &assembler::vpaddw);
      const Xbyak::Address factor =
          c_.each(in_both_halves(static_cast<std::uint16_t>(-plan_.sum_factor)));
      plan_.sums == sum_form::s32 ? code_.vpmaddwd(sum_, sum_, factor)
                                  : code_.vpmullw(sum_, sum_, factor);
    }
    code_.vmovd(code_.ptr[sums_ + offsetof(a_record, sum)], sized(sum_, lane_bytes));
    if (plan_.quantizes)
      code_.vmovd(code_.ptr[sums_ + offsetof(a_record, scale)], sized(scale_, lane_bytes));
    add_to(f_, sums_, argument(&a_copy_args::records_ld_bytes));
    clear_sum();
  }

  const a_copy_plan& plan_;
  function f_;
  assembler& code_ = f_.code();
  std::unique_ptr<vector_backend> backend_ = make_avx2_backend(f_);
  tile_columns c_{f_, *backend_, ymm_words};
  Xbyak::Reg64 from_ = function::argument(0);
  Xbyak::Reg64 to_ = function::argument(1);
  general_register sums_ = f_.new_general();
  std::array<vector_register, 3> held_{f_.new_vector(), f_.new_vector(), f_.new_vector()};
  Xmm sum_ = c_.all(held_[0]);
  Xmm scale_ = c_.all(held_[1]);
  Xmm inverse_ = c_.all(held_[2]);
};

}  // namespace

std::vector<std::uint8_t> generate(const a_copy_plan& plan) {
  return std::make_unique<a_copier>(plan)->run();
}

}  // namespace tilepack::jit
