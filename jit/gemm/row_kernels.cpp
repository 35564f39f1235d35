// One row of A times a plain B, read in place. Memory bounds these, so AVX2 serves every CPU.
#include <cstddef>
#include <memory>

#include "jit/emit/lane_shuffles.hpp"
#include "jit/gemm/column_steps.hpp"
#include "jit/gemm/generator.hpp"
#include "jit/gemm/k_runs.hpp"
#include "jit/gemm/widening.hpp"

namespace tilepack::jit {
namespace {

constexpr int vector_bytes = 32;

Xbyak::Xmm ymm(const Xbyak::Xmm& vector) { return sized(vector, vector_bytes); }

// Adds the products of one vector of A with that of each column, at `offset_bytes` into the step.
void multiply_vectors(function& owner, const multiplying::microkernel_family& family,
                      const run_registers& run, const vector_list& totals,
                      std::size_t offset_bytes) {
  assembler& code = owner.code();
  const bool widens = family.a_type != data_type::f32;
  const auto parts_of = [&](const Xbyak::Reg64& source, data_type type) {
    vector_list parts;
    code.vmovups(ymm(parts.emplace_back(owner.new_vector())), code.ptr[source + offset_bytes]);
    if (!widens) return parts;
    parts.emplace_back(owner.new_vector());
    const Xbyak::Ymm high_halves = owner.hoisted_broadcast(high_half_bits);
    widen(code, ymm(parts[1]), ymm(parts[0]), type, true, high_halves);
    widen(code, ymm(parts[0]), ymm(parts[0]), type, false, high_halves);
    return parts;
  };
  const vector_list a = parts_of(run.a, family.a_type);
  for (std::size_t column = 0; column < totals.size(); ++column) {
    const vector_list b = parts_of(run.b[column], family.b_type);
    for (std::size_t part = 0; part < b.size(); ++part) {
      multiply_add(owner, ymm(totals[column]), ymm(a[part]), ymm(b[part]), family.is_integer());
    }
  }
}

// Eight elements, or one in every lane, each in the low bits of 32 as `multiply_add` takes them.
void load_extended(assembler& code, const Xbyak::Xmm& to, const Xbyak::Address& from,
                   data_type type, bool single) {
  if (type == data_type::f32) return single ? code.vbroadcastss(to, from) : code.vmovups(to, from);
  if (type == data_type::bf16) {
    single ? code.vpbroadcastw(to, from) : code.vpmovzxwd(to, from);
    return code.vpslld(to, to, 16);
  }
  single ? code.vpbroadcastb(to, from) : code.vpmovzxbd(to, from);
  if (!single && type == data_type::u8) return;
  // Only the low 16 bits of a lane count, since A's high ones are zero.
  code.vpsllw(to, to, 8);
  type == data_type::s8 ? code.vpsraw(to, to, 8) : code.vpsrlw(to, to, 8);
}

}  // namespace

std::vector<std::uint8_t> generate_column_dots(const multiplying::microkernel_family& family) {
  const auto owner = std::make_unique<function>();
  assembler& code = owner->code();
  const run_registers run(*owner, multiplying::lines_at_once);
  vector_list totals;
  for (int column = 0; column < multiplying::lines_at_once; ++column) {
    const vector_register& total = totals.emplace_back(owner->new_vector());
    code.vxorps(total, total, total);
  }
  for_each_run(*owner, run, 0, [&] {
    const Xbyak::Label again = code.L();
    for (std::size_t offset = 0; offset < cache_line_bytes; offset += vector_bytes) {
      multiply_vectors(*owner, family, run, totals, offset);
    }
    code.add(run.a, cache_line_bytes);
    for (const general_register& column : run.b) {
      code.prefetcht0(code.ptr[column + multiplying::stream_ahead_bytes]);
      code.add(column, cache_line_bytes);
    }
    code.dec(run.steps);
    code.jnz(again);
  });

  // After a transpose, adding vectors adds up each column's lanes.
  const vector_list lanes =
      interleave_in_lanes(*owner, std::move(totals), 4, vector_bytes, multiplying::lines_at_once);
  for (std::size_t i = 1; i < lanes.size(); ++i) {
    add(code, ymm(lanes[0]), ymm(lanes[i]), family.is_integer());
  }
  code.vextracti128(lanes[1], Xbyak::Ymm(lanes[0].getIdx()), 1);
  add(code, lanes[0], lanes[1], family.is_integer());
  code.mov(run.a, call_field(offsetof(multiplying::tile_call, sums)));
  code.vmovups(code.ptr[run.a], lanes[0]);
  return owner->finish();
}

std::vector<std::uint8_t> generate_row_adds(const multiplying::microkernel_family& family,
                                            int rows) {
  using multiplying::row_adds_call;
  const auto owner = std::make_unique<function>();
  assembler& code = owner->code();
  const Xbyak::Reg64 sums = function::argument(0);
  const int element_bytes = element_bits(family.b_type) / 8;
  std::vector<general_register> b;
  vector_list a;
  for (std::size_t row = 0; row < static_cast<std::size_t>(rows); ++row) {
    code.mov(b.emplace_back(owner->new_general()),
             call_field(offsetof(row_adds_call, b) + row * sizeof(void*)));
    code.vbroadcastss(ymm(a.emplace_back(owner->new_vector())),
                      call_field(offsetof(row_adds_call, a_bits) + row * sizeof(std::uint32_t)));
  }
  code.mov(sums, call_field(offsetof(row_adds_call, sums)));

  const general_register column = owner->new_general();
  for_each_column_step(*owner, column, offsetof(row_adds_call, columns), [&](bool single) {
    const vector_register total = owner->new_vector();
    const vector_register elements = owner->new_vector();
    const Xbyak::Address at = code.ptr[sums + column * 4];
    load_extended(code, ymm(total), at, data_type::f32, single);
    for (std::size_t row = 0; row < b.size(); ++row) {
      load_extended(code, ymm(elements), code.ptr[b[row] + column * element_bytes], family.b_type,
                    single);
      multiply_add(*owner, ymm(total), ymm(a[row]), ymm(elements), family.is_integer());
    }
    single ? code.vmovd(at, total) : code.vmovups(at, ymm(total));
  });
  return owner->finish();
}

}  // namespace tilepack::jit
