#include "src/cli/measure/peak.hpp"

#include <array>
#include <cstdint>

namespace tilepack::bench {
namespace {

constexpr int trips = 4096;
constexpr int accumulators = 14;  // Enough to hide the latency on two ports.

// In assembly, because a compiler would fold a loop whose factors never change. In `dot`, \i is
// each accumulator's number; registers 14 and 15 are free.
#define TILEPACK_VECTOR_LOOP(dot)                                                                  \
  [] {                                                                                             \
    int left = trips;                                                                              \
    asm volatile("vzeroall\n.p2align 6\n1:\n.irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" dot          \
                 "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                             \
                 : "+r"(left)                                                                      \
                 :                                                                                 \
                 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                   "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                          \
  }

// Palette 1, with eight tiles of 16 rows of 64 bytes. Loading it also zeroes the tiles.
constexpr std::array<std::uint8_t, 64> whole_tiles = [] {
  std::array<std::uint8_t, 64> bytes{1};
  for (std::size_t tile = 0; tile < 8; ++tile) {
    bytes[16 + 2 * tile] = 64;
    bytes[48 + tile] = 16;
  }
  return bytes;
}();

#define TILEPACK_TILE_LOOP(dot)                                                  \
  [] {                                                                           \
    int left = trips;                                                            \
    asm volatile("ldtilecfg %1\n1:\n" dot " %%tmm6, %%tmm4, %%tmm0\n" dot        \
                 " %%tmm7, %%tmm4, %%tmm1\n" dot " %%tmm6, %%tmm5, %%tmm2\n" dot \
                 " %%tmm7, %%tmm5, %%tmm3\ndec %0\njnz 1b\ntilerelease"          \
                 : "+r"(left)                                                    \
                 : "m"(whole_tiles));                                            \
  }

struct peak_loop {
  int products_per_trip;
  void (*run)();
};

peak_loop integer_loop(isa level) {
  if (level == isa::amx) return {4 * 16 * 16 * 64, TILEPACK_TILE_LOOP("tdpbusd")};
  if (level >= isa::avx512_vnni)
    return {accumulators * 64, TILEPACK_VECTOR_LOOP("vpdpbusd %%zmm14, %%zmm14, %%zmm\\i")};
  if (level == isa::avx512)
    return {accumulators * 32, TILEPACK_VECTOR_LOOP("vpmaddwd %%zmm14, %%zmm14, %%zmm15\n"
                                                    "vpaddd %%zmm15, %%zmm\\i, %%zmm\\i")};
  if (level == isa::avx2_vnni)
    return {accumulators * 32, TILEPACK_VECTOR_LOOP("%{vex%} vpdpbusd %%ymm14, %%ymm14, %%ymm\\i")};
  return {accumulators * 16, TILEPACK_VECTOR_LOOP("vpmaddwd %%ymm14, %%ymm14, %%ymm15\n"
                                                  "vpaddd %%ymm15, %%ymm\\i, %%ymm\\i")};
}

peak_loop float_loop(data_type type, isa level) {
  if (type == data_type::bf16 && level == isa::amx)
    return {4 * 16 * 16 * 32, TILEPACK_TILE_LOOP("tdpbf16ps")};
  if (type == data_type::bf16 && level == isa::avx512_bf16)
    return {accumulators * 32, TILEPACK_VECTOR_LOOP("vdpbf16ps %%zmm14, %%zmm14, %%zmm\\i")};
  if (level >= isa::avx512)
    return {accumulators * 16, TILEPACK_VECTOR_LOOP("vfmadd231ps %%zmm14, %%zmm14, %%zmm\\i")};
  return {accumulators * 8, TILEPACK_VECTOR_LOOP("vfmadd231ps %%ymm14, %%ymm14, %%ymm\\i")};
}

}  // namespace

void enter_peak(race& row, const std::string& name, const product& shape, isa level) {
  if (level == isa::reference) return;
  const data_type type = shape.types.a;
  const peak_loop loop = element_bits(type) == 8 ? integer_loop(level) : float_loop(type, level);
  row.contenders.push_back(timed(name, repeat(loop.run)));
  row.contenders.back().calls_per_row = shape.operations() / (2.0 * trips * loop.products_per_trip);
}

}  // namespace tilepack::bench
