#include "jit/gemm/dot.hpp"

#include <cstddef>
#include <cstdint>

#include "jit/emit/decoder.hpp"
#include "src/core/numbers.hpp"

namespace tilepack::jit {
namespace {

using multiplying::b_order;

// The even or the odd bytes, as 16-bit numbers.
void bytes_as_words(product_function& f, const Xbyak::Xmm& result, const Xbyak::Xmm& bytes,
                    data_type type, int part) {
  assembler& code = f.code();
  if (type == data_type::u8) {
    return part == 0 ? f.words.keep(result, bytes, 0x00FF00FF) : code.vpsrlw(result, bytes, 8);
  }
  if (part == 0) code.vpsllw(result, bytes, 8);
  code.vpsraw(result, part == 0 ? result : bytes, 8);
}

vector_constant doubled_values(const kernel_plan& plan) {
  vector_constant table{};
  for (std::size_t i = 0; i < table.size(); ++i) {
    const float number = reference::decode(row_of(plan.b_type), i % lane_bytes);
    table.at(i) = static_cast<std::uint8_t>(static_cast<int>(2 * number) + plan.b_offset());
  }
  return table;
}

// The low or the high nibbles, as unsigned bytes.
void nibbles_as_bytes(product_function& f, const Xbyak::Xmm& result, const Xbyak::Xmm& groups,
                      int part) {
  if (part != 0) f.words.shift(result, groups, -4);
  f.with_constant(low_nibbles, [&](const Xbyak::Operand& mask) {
    f.code().vandps(result, part != 0 ? result : groups, mask);
  });
  if (row_of(f.plan.b_type).is_integer()) return;
  const vector_register table = f.new_vector();
  f.code().vmovups(f.all(table), f.backend->constant(doubled_values(f.plan)));
  f.code().vpshufb(result, f.all(table), result);
}

// AMX takes the exact values of a B with scales as bf16, which holds every code's.
void codes_as_bf16_pair(product_function& f, const Xbyak::Xmm& result, const Xbyak::Xmm& groups,
                        int part) {
  const vector_register odd = f.new_vector();
  decoder::one_row(f.words, f.plan.b_type, odd, groups, 2 * part + 1);
  decoder::one_row(f.words, f.plan.b_type, result, groups, 2 * part);
  f.words.shift(result, result, -16);
  f.words.merge(result, odd);
}

void broadcast_float(product_function& f, const Xbyak::Xmm& x, const Xbyak::RegExp& a, int part,
                     bool is_partial) {
  assembler& code = f.code();
  const data_type type = f.plan.a_type;
  const Xbyak::RegExp element = moved(a, part * f.plan.a_element_bytes());
  if (type == data_type::f32) return code.vbroadcastss(x, code.ptr[element]);
  if (type == data_type::f16) {
    const Xbyak::Xmm& halves = sized(x, f.vector_bytes() / 2);
    code.vpbroadcastw(halves, code.ptr[element]);
    return code.vcvtph2ps(x, halves);
  }
  // Broadcasting 32 bits needs no shuffle.
  const bool takes_pair = part % 2 != 0 || (!is_partial && f.plan.k_group() > 1);
  takes_pair ? code.vbroadcastss(x, code.ptr[moved(element, -2 * (part % 2))])
             : code.vpbroadcastw(x, code.ptr[element]);
  decoder::one_row(f.words, type, x, x, part % 2);
}

}  // namespace

int parts_of_group(const kernel_plan& plan) {
  if (plan.order != b_order::groups) return 1;
  if (plan.method == dot_method::fma) return plan.k_group();
  if (plan.method == dot_method::word_pairs) return 2;
  return plan.k_group() * plan.a_element_bytes() / word_bytes;
}

void prepare_groups(product_function& f, const Xbyak::Xmm& groups) {
  if (!f.plan.flips_signs()) return;
  f.with_constant(f.sign_bits(),
                  [&](const Xbyak::Operand& bits) { f.code().vxorps(groups, groups, bits); });
}

bool part_is_whole(const kernel_plan& plan) { return parts_of_group(plan) == 1; }

void part_of_groups(product_function& f, const Xbyak::Xmm& result, const Xbyak::Xmm& groups,
                    int part) {
  const kernel_plan& plan = f.plan;
  if (part_is_whole(plan)) return f.words.shift(result, groups, 0);
  if (plan.method == dot_method::fma) {
    return decoder::one_row(f.words, plan.b_type, result, groups, part);
  }
  if (plan.method == dot_method::word_pairs) {
    return bytes_as_words(f, result, groups, plan.b_type, part);
  }
  if (plan.has_integer_dots()) return nibbles_as_bytes(f, result, groups, part);
  codes_as_bf16_pair(f, result, groups, part);
}

void broadcast_part(product_function& f, const Xbyak::Xmm& result, const Xbyak::RegExp& a, int part,
                    bool is_partial) {
  const kernel_plan& plan = f.plan;
  assembler& code = f.code();
  if (plan.method == dot_method::fma) return broadcast_float(f, result, a, part, is_partial);
  if (is_partial) {
    code.vpbroadcastw(result, code.ptr[a]);
    return f.words.shift(result, result, -16);
  }
  if (plan.order == b_order::rows) {
    // The upper halves of B's lanes hold its sign, so these must be zero.
    code.vpbroadcastb(result, code.ptr[a]);
    bytes_as_words(f, result, result, plan.a_type, 1);
    return f.words.shift(result, result, -16);
  }
  const bool widens = plan.method == dot_method::word_pairs && !plan.a_in_words;
  code.vbroadcastss(result, code.ptr[moved(a, widens ? 0 : part * word_bytes)]);
  if (widens) bytes_as_words(f, result, result, plan.a_type, part);
}

bool broadcasts_itself(const kernel_plan& plan) {
  if (!plan.has_masks()) return false;
  if (plan.method == dot_method::byte_quads) return plan.a_type == data_type::s8;
  return plan.a_type == data_type::f32 || plan.method == dot_method::bf16_pairs;
}

void dot(product_function& f, const Xbyak::Xmm& sum, const Xbyak::Xmm& b, const Xbyak::Operand& a) {
  const kernel_plan& plan = f.plan;
  assembler& code = f.code();
  if (plan.method == dot_method::fma) return code.vfmadd231ps(sum, b, a);
  if (plan.method == dot_method::bf16_pairs) return code.vdpbf16ps(sum, b, a);
  if (plan.method == dot_method::byte_quads) {
    const auto encoding = plan.has_masks() ? Xbyak::EvexEncoding : Xbyak::VexEncoding;
    if (plan.a_type == data_type::s8) return code.vpdpbusd(sum, b, a, encoding);
    return code.vpdpbusd(sum, f.all(Xbyak::Xmm(a.getIdx())), b, encoding);
  }
  const vector_register held = f.new_vector();
  const Xbyak::Xmm& products = f.all(held);
  if (plan.method == dot_method::word_pairs) {
    code.vpmaddwd(products, b, a);
    return code.vpaddd(sum, sum, products);
  }
  code.vpmaddubsw(products, b, a);
  code.vpaddw(sum, sum, products);
}

}  // namespace tilepack::jit
