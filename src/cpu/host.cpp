#include "src/cpu/host.hpp"

#include <cpuinfo_x86.h>
#include <unistd.h>

namespace tilepack::cpu {
namespace {

// cpu_features reports a vector extension only if the OS saves its registers.
isa best_isa(const cpu_features::X86Features& has) {
  if (has.avx2 == 0) return isa::reference;
  // Masks are made with bzhi, which every AVX-512 CPU has unless a hypervisor hides it.
  if (has.avx512f == 0 || has.avx512bw == 0 || has.avx512vl == 0 || has.avx512dq == 0 ||
      has.bmi2 == 0) {
    return isa::avx2;
  }
  if (has.avx512vnni == 0) return isa::avx512;
  if (has.avx512_bf16 == 0 || has.avx512vbmi == 0) return isa::avx512_vnni;
  return isa::avx512_bf16;
}

// Some virtual machines report no caches. Sizes only steer speed, so a typical one will do.
std::int64_t cache_bytes(int name, std::int64_t typical_bytes) {
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical_bytes;
}

}  // namespace

const description& host() noexcept {
  static const description detected{
      .best = best_isa(cpu_features::GetX86Info().features),
      .level1_bytes = cache_bytes(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
      .level2_bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 1 << 20),
      .last_level_bytes = cache_bytes(_SC_LEVEL3_CACHE_SIZE, 32 << 20),
  };
  return detected;
}

}  // namespace tilepack::cpu
