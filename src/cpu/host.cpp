#include "src/cpu/host.hpp"

#include <cpuid.h>
#include <cpuinfo_x86.h>
#include <pthread.h>

#include <iterator>

namespace tilepack::cpu {
namespace {

// cpu_features reports a vector extension only if the OS saves its registers.
isa best_isa(const cpu_features::X86Features& has, bool has_avx_vnni) {
  // Every AVX2 CPU has F16C, unless a hypervisor hides it.
  if (has.avx2 == 0 || has.f16c == 0) return isa::reference;
  // Masks are made with bzhi, which every AVX-512 CPU has unless a hypervisor hides it.
  if (has.avx512f == 0 || has.avx512bw == 0 || has.avx512vl == 0 || has.avx512dq == 0 ||
      has.bmi2 == 0) {
    return has_avx_vnni ? isa::avx2_vnni : isa::avx2;
  }
  if (has.avx512vnni == 0) return isa::avx512;
  if (has.avx512_bf16 == 0 || has.avx512vbmi == 0) return isa::avx512_vnni;
  if (has.amx_tile == 0 || has.amx_bf16 == 0 || has.amx_int8 == 0) return isa::avx512_bf16;
  return isa::amx;
}

// cpu_features 0.7 lacks this bit.
bool read_avx_vnni() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax >> 4 & 1) != 0;
}

// The caches that one core can use. Neither cpu_features (Intel only) nor glibc (which adds up
// all of an AMD package) gives them, but both vendors list them in the same CPUID format.
void read_caches(unsigned leaf, description& cpu) {
  constexpr unsigned most_caches = 16;
  constexpr unsigned instruction_cache = 2;
  for (unsigned index = 0; index < most_caches; ++index) {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (__get_cpuid_count(leaf, index, &eax, &ebx, &ecx, &edx) == 0) return;
    const unsigned type = eax & 0x1F;
    const unsigned level = eax >> 5 & 0x7;
    if (type == 0) return;
    if (type == instruction_cache) continue;
    const std::int64_t ways = (ebx >> 22) + 1;
    const std::int64_t partitions = (ebx >> 12 & 0x3FF) + 1;
    const std::int64_t line_bytes = (ebx & 0xFFF) + 1;
    const std::int64_t bytes = ways * partitions * line_bytes * (std::int64_t{ecx} + 1);
    if (level == 1) cpu.level1_bytes = bytes;
    if (level == 2) cpu.level2_bytes = bytes;
    if (level == 2 || level == 3) cpu.last_level_bytes = bytes;
  }
}

decltype(description::features) list_features(const cpu_features::X86Features& has,
                                              bool has_avx_vnni) {
  return {{{"avx2", has.avx2 != 0},
           {"f16c", has.f16c != 0},
           {"fma", has.fma3 != 0},
           {"bmi2", has.bmi2 != 0},
           {"avx_vnni", has_avx_vnni},
           {"avx512f", has.avx512f != 0},
           {"avx512bw", has.avx512bw != 0},
           {"avx512vl", has.avx512vl != 0},
           {"avx512dq", has.avx512dq != 0},
           {"avx512_vnni", has.avx512vnni != 0},
           {"avx512_bf16", has.avx512_bf16 != 0},
           {"avx512vbmi", has.avx512vbmi != 0},
           {"amx_tile", has.amx_tile != 0},
           {"amx_bf16", has.amx_bf16 != 0},
           {"amx_int8", has.amx_int8 != 0}}};
}

description detect() {
  const cpu_features::X86Info info = cpu_features::GetX86Info();
  const cpu_features::X86Features& has = info.features;
  const bool has_avx_vnni = read_avx_vnni();
  // Some virtual machines list no caches. Sizes only steer speed, so typical ones will do.
  description cpu{.best = best_isa(has, has_avx_vnni),
                  .level1_bytes = 32 << 10,
                  .level2_bytes = 1 << 20,
                  .last_level_bytes = 32 << 20,
                  .has_fma = has.fma3 != 0,
                  .has_avx_vnni = has_avx_vnni,
                  .features = list_features(has, has_avx_vnni)};
  std::copy_n(std::begin(info.brand_string), cpu.name.size(), cpu.name.begin());
  constexpr unsigned intel_cache_leaf = 4;
  constexpr unsigned amd_cache_leaf = 0x8000001D;
  read_caches(intel_cache_leaf, cpu);
  read_caches(amd_cache_leaf, cpu);
  return cpu;
}

}  // namespace

const description& host() noexcept {
  // Unlike the guard of a static variable, this starts again in a child that was forked meanwhile.
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit description detected;
  pthread_once(&once, [] { detected = detect(); });
  return detected;
}

}  // namespace tilepack::cpu
