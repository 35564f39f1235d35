#include "tests/simulator/self_tests/forms.hpp"

#include <array>

namespace tilepack::simulator {
namespace {

using namespace Xbyak::util;

constexpr unsigned none = 0;
constexpr unsigned whole = 32 | 64;
constexpr unsigned any = 8 | 16 | whole;
constexpr unsigned x = 128;
constexpr unsigned y = 256;
constexpr unsigned z = 512;

void indirect_jump(assembler& a) {
  Xbyak::Label target;
  a.lea(rdi, ptr[rip + target]);
  a.jmp(rdi);
  a.mov(eax, 1);
  a.L(target);
}

// Nothing reads a mask register back, so it is seen by what it lets through.
void show_k1(assembler& a) { a.vmovdqu8(zmm0 | k1, zmm1); }

// Random counts would shift everything out.
void shift_by_small_counts(assembler& a, operand_picker& o) {
  a.vpsrld(ymm0, o.vec(), 26);
  a.vpsllvd(ymm1, o.vec(), ymm0);
  a.vpsrlvd(ymm2, o.vec(), ymm0);
}

#define FORM(...) \
#__VA_ARGS__,   \
      []([[maybe_unused]] assembler & a, [[maybe_unused]] operand_picker & o) { __VA_ARGS__; }

constexpr auto forms = std::to_array<form>({
    {FORM(a.mov(o.reg(), o.reg_or_mem())), any},
    {FORM(a.mov(o.mem(), o.reg())), any},
    {FORM(a.mov(o.reg_or_mem(), static_cast<std::uint64_t>(o.imm()))), any},
    {FORM(a.mov(o.reg(), o.imm64())), 64},
    {FORM(a.movzx(o.reg(), o.reg_or_mem(8 << o.below(2)))), whole},
    {FORM(a.lea(o.reg(), ptr[o.r64() + o.r64() * (1 << o.below(4)) - 200])), whole},
    {FORM(a.push(o.reg_or_mem()), a.pop(o.reg_or_mem())), 64},
    {FORM(a.push(o.unsigned_imm()), a.pop(o.reg())), 64},
    {FORM(a.add(o.reg(), o.reg_or_mem())), any},
    {FORM(a.add(o.mem(), o.reg())), any},
    {FORM(a.add(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.sub(o.reg(), o.reg_or_mem())), any},
    {FORM(a.sub(o.mem(), o.reg())), any},
    {FORM(a.sub(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.and_(o.reg(), o.reg_or_mem())), any},
    {FORM(a.and_(o.mem(), o.reg())), any},
    {FORM(a.and_(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.or_(o.reg(), o.reg_or_mem())), any},
    {FORM(a.or_(o.mem(), o.reg())), any},
    {FORM(a.or_(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.xor_(o.reg(), o.reg_or_mem())), any},
    {FORM(a.xor_(o.mem(), o.reg())), any},
    {FORM(a.xor_(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.cmp(o.reg(), o.reg_or_mem())), any},
    {FORM(a.cmp(o.mem(), o.reg())), any},
    {FORM(a.cmp(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.test(o.reg_or_mem(), o.reg())), any},
    {FORM(a.test(o.reg_or_mem(), o.unsigned_imm())), any},
    {FORM(a.inc(o.reg_or_mem())), any},
    {FORM(a.dec(o.reg_or_mem())), any},
    {FORM(a.neg(o.reg_or_mem())), any},
    {FORM(a.shl(o.reg_or_mem(), 1)), whole},
    {FORM(a.shl(o.reg_or_mem(), o.imm8())), whole, none, flag::all & ~flag::overflow},
    {FORM(a.shl(o.reg_or_mem(), cl)), whole, none, flag::all & ~flag::overflow},
    {FORM(a.shr(o.reg_or_mem(), 1)), whole},
    {FORM(a.shr(o.reg_or_mem(), o.imm8())), whole, none, flag::all & ~flag::overflow},
    {FORM(a.shr(o.reg_or_mem(), cl)), whole, none, flag::all & ~flag::overflow},
    {FORM(a.imul(o.reg(), o.reg_or_mem())), whole, none, flag::carry | flag::overflow},
    {FORM(a.imul(o.reg(), o.reg_or_mem(), o.imm())), whole, none, flag::carry | flag::overflow},
    {FORM(a.bzhi(o.r32e(), o.reg_or_mem(), o.r32e())), whole, none, flag::all, feature::bmi2},

    {FORM(a.cmovo(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovno(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovb(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovnb(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovz(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovnz(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovbe(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovnbe(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovs(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovns(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovl(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovnl(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovle(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.cmovnle(o.reg(), o.reg_or_mem())), whole},
    {FORM(a.jo("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jno("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jb("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jnb("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jz("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jnz("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jbe("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jnbe("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.js("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jns("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jl("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jnl("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jle("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jnle("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(a.jmp("over", o.reach()), a.mov(eax, 1), a.L("over")), 64},
    {FORM(indirect_jump(a)), 64},
    {FORM(a.nop(1U + o.imm8() % 15U)), 64},
    {FORM(a.prefetcht0(o.mem())), 64},
    {FORM(a.prefetcht1(o.mem())), 64},
    {FORM(a.prefetcht2(o.mem())), 64},
    {FORM(a.prefetchnta(o.mem())), 64},
    {FORM(a.prefetchw(o.mem())), 64},

    {FORM(a.kmovw(k1, o.r32()), show_k1(a)), none, z},
    {FORM(a.kmovd(k1, o.r32()), show_k1(a)), none, z},
    {FORM(a.kmovd(k1, o.mem()), show_k1(a)), none, z},
    {FORM(a.kmovq(k1, o.r64()), show_k1(a)), none, z},
    {FORM(a.vzeroupper()), y},
    {FORM(a.vmovd(o.vec(), o.r32())), x, x},
    {FORM(a.vmovd(o.vec(), o.mem())), x, x},
    {FORM(a.vmovd(o.r32(), o.vec())), x, x},
    {FORM(a.vmovd(o.mem(), o.vec())), x, x},
    {FORM(a.vmovq(o.vec(), o.r64())), x, x},
    {FORM(a.vmovq(o.vec(), o.mem())), x, x},
    {FORM(a.vmovq(o.vec(), o.vec())), x, x},
    {FORM(a.vmovq(o.r64(), o.vec())), x, x},
    {FORM(a.vmovq(o.mem(), o.vec())), x, x},
    {FORM(a.vmovdqa(o.vec(), o.vec())), x | y},
    {FORM(a.vmovdqa(o.vec(), o.aligned())), x | y},
    {FORM(a.vmovdqa(o.aligned(), o.vec())), x | y},
    {FORM(a.vmovntdq(o.aligned(), o.vec()), a.sfence()), x | y, x | y | z},
    {FORM(a.vmovdqu(o.dst(), o.vec_or_mem())), x | y},
    {FORM(a.vmovdqu(o.masked_mem(), o.vec())), x | y},
    {FORM(a.vmovups(o.dst(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vmovups(o.masked_mem(), o.vec())), x | y, x | y | z},
    {FORM(a.vmovdqu8(o.dst(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vmovdqu8(o.masked_mem(), o.vec())), none, x | y | z},
    {FORM(a.vmovdqu16(o.dst(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vmovdqu16(o.masked_mem(), o.vec())), none, x | y | z},
    {FORM(a.vmovdqu32(o.dst(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vmovdqu32(o.masked_mem(), o.vec())), none, x | y | z},
    {FORM(a.vmovdqu64(o.dst(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vmovdqu64(o.masked_mem(), o.vec())), none, x | y | z},
    {FORM(a.vpinsrb(o.vec(), o.vec(), o.r32_or_mem(), o.imm8())), x, x},
    {FORM(a.vpinsrw(o.vec(), o.vec(), o.r32_or_mem(), o.imm8())), x, x},
    {FORM(a.vpinsrd(o.vec(), o.vec(), o.r32_or_mem(), o.imm8())), x, x},
    {FORM(a.vpinsrq(o.vec(), o.vec(), o.reg_or_mem(64), o.imm8())), x, x},
    {FORM(a.vpextrb(o.r32_or_mem(), o.vec(), o.imm8())), x, x},
    {FORM(a.vpextrw(o.r32_or_mem(), o.vec(), o.imm8())), x, x},
    {FORM(a.vpextrd(o.r32_or_mem(), o.vec(), o.imm8())), x, x},
    {FORM(a.vpextrq(o.reg_or_mem(64), o.vec(), o.imm8())), x, x},
    {FORM(a.vinserti128(o.vec(), o.vec(), o.vec_or_mem(128), o.imm8())), y},
    {FORM(a.vinserti32x4(o.dst(), o.vec(), o.vec_or_mem(128), o.imm8())), none, y | z},
    {FORM(a.vinserti64x4(o.masked(o.zmm()), o.zmm(), o.vec_or_mem(256), o.imm8())), none, z},
    {FORM(a.vextracti128(o.vec_or_mem(128), o.vec(), o.imm8())), y},
    {FORM(a.vextracti32x4(o.dst(128), o.vec(), o.imm8())), none, y | z},
    {FORM(a.vextracti32x4(o.mem(), o.vec(), o.imm8())), none, y | z},
    {FORM(a.vbroadcasti128(o.vec(), o.mem())), y},
    {FORM(a.vbroadcasti32x4(o.dst(), o.mem())), none, y | z},
    {FORM(a.vbroadcastss(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},
    {FORM(a.vpbroadcastb(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},
    {FORM(a.vpbroadcastw(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},
    {FORM(a.vpbroadcastd(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},
    {FORM(a.vpbroadcastq(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},
    {FORM(a.vpbroadcastb(o.dst(), o.r64().cvt8())), none, x | y | z},
    {FORM(a.vpbroadcastw(o.dst(), o.r64().cvt16())), none, x | y | z},
    {FORM(a.vpbroadcastd(o.dst(), o.r32())), none, x | y | z},
    {FORM(a.vpbroadcastq(o.dst(), o.r64())), none, x | y | z},

    {FORM(a.vpxor(o.dst(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vpor(o.dst(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vpxord(o.dst(), o.vec(), o.vec_mem_or_broadcast())), none, x | y | z},
    {FORM(a.vpunpcklbw(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpunpcklwd(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpunpckhbw(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpunpckhwd(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpshufb(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpunpckldq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpunpcklqdq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpunpckhdq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpunpckhqdq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vshufps(o.dst(), o.vec(), o.vec_mem_or_broadcast(), o.imm8())), x | y, x | y | z},
    {FORM(a.vshufpd(o.dst(), o.vec(), o.vec_mem_or_broadcast(), o.imm8())), x | y, x | y | z},
    {FORM(a.vblendps(o.dst(), o.vec(), o.vec_or_mem(), o.imm8())), x | y},
    {FORM(a.vpblendd(o.dst(), o.vec(), o.vec_or_mem(), o.imm8())), x | y},

    {FORM(a.vperm2i128(o.dst(), o.vec(), o.vec_or_mem(), o.imm8())), y},
    {FORM(a.vshufi32x4(o.dst(), o.vec(), o.vec_mem_or_broadcast(), o.imm8())), none, y | z},
    {FORM(a.vpermq(o.dst(), o.vec_mem_or_broadcast(), o.imm8())), y, y | z},
    {FORM(a.vpermd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), y, y | z},
    {FORM(a.vpermw(o.dst(), o.vec(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vpermb(o.dst(), o.vec(), o.vec_or_mem())), none, x | y | z, flag::all, feature::vbmi},
    {FORM(a.vpermt2w(o.dst(), o.vec(), o.vec_or_mem())), none, x | y | z},
    {FORM(a.vpermt2d(o.dst(), o.vec(), o.vec_mem_or_broadcast())), none, x | y | z},
    {FORM(a.vpermt2q(o.dst(), o.vec(), o.vec_mem_or_broadcast())), none, x | y | z},
    {FORM(a.vpmovzxbw(o.dst(), o.vec_or_mem(o.bits() / 2))), x | y, x | y | z},
    {FORM(a.vpmovzxwd(o.dst(), o.vec_or_mem(o.bits() / 2))), x | y, x | y | z},
    {FORM(a.vpmovzxbd(o.dst(), o.vec_or_mem(128))), x | y, x | y | z},

    {FORM(a.vxorps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vandps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpaddd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpaddw(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpaddq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpsubd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpmulld(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpmuldq(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpmaxsd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpminsd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpackusdw(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpmaddubsw(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpmaddwd(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpackuswb(o.dst(), o.vec(), o.vec_or_mem())), x | y, x | y | z},
    {FORM(a.vpand(o.vec(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vpcmpeqd(o.vec(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vpsignd(o.vec(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vpabsd(o.dst(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpsllw(o.dst(), o.vec(), o.imm8() % 20)), x | y, x | y | z},
    {FORM(a.vpslld(o.dst(), o.vec(), o.imm8() % 36)), x | y, x | y | z},
    {FORM(a.vpsllq(o.dst(), o.vec(), o.imm8() % 68)), x | y, x | y | z},
    {FORM(a.vpsrlw(o.dst(), o.vec(), o.imm8() % 20)), x | y, x | y | z},
    {FORM(a.vpsrld(o.dst(), o.vec(), o.imm8() % 36)), x | y, x | y | z},
    {FORM(a.vpsrlq(o.dst(), o.vec(), o.imm8() % 68)), x | y, x | y | z},
    {FORM(a.vpsraw(o.dst(), o.vec(), o.imm8() % 20)), x | y, x | y | z},
    {FORM(a.vpsllvd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vpsrlvd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(shift_by_small_counts(a, o)), y},
    {FORM(a.vpdpbusd(o.vec(), o.vec(), o.vec_or_mem(), Xbyak::VexEncoding)), x | y, none, flag::all,
     feature::avx_vnni},
    {FORM(a.vpdpbusd(o.dst(), o.vec(), o.vec_mem_or_broadcast())), none, x | y | z, flag::all,
     feature::avx512_vnni},

    {FORM(a.vaddps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vmulps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vmaxps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vminps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vfmadd231ps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), x | y, x | y | z, flag::all,
     feature::fma, contents::moderate_floats},
    {FORM(a.vdpbf16ps(o.dst(), o.vec(), o.vec_mem_or_broadcast())), none, x | y | z, flag::all,
     feature::bf16, contents::moderate_floats},
    {FORM(a.vcmpunordps(o.vec(), o.vec(), o.vec_or_mem())), x | y},
    {FORM(a.vblendvps(o.vec(), o.vec(), o.vec_or_mem(), o.vec())), x | y},
    {FORM(a.vroundps(o.vec(), o.vec_or_mem(), 8)), x | y},
    {FORM(a.vroundps(o.vec(), o.vec_or_mem(), 0)), x | y, none, flag::all, feature::avx2,
     contents::moderate_floats},
    {FORM(a.vcvtdq2ps(o.dst(), o.vec_mem_or_broadcast())), x | y, x | y | z},
    {FORM(a.vcvttps2dq(o.dst(), o.vec_mem_or_broadcast())), x | y, x | y | z},
});

}  // namespace

std::span<const form> all_forms() { return forms; }

}  // namespace tilepack::simulator
