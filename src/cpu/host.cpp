#include "src/cpu/host.hpp"

#include <cpuid.h>
#include <cpuinfo_x86.h>
#include <pthread.h>

#include <iterator>
#include <string_view>
#include <utility>

#include "src/cpu/caches.hpp"

namespace tilepack::cpu {
namespace {

cpuid_result cpuid(unsigned leaf, unsigned subleaf) {
  cpuid_result read;
  __get_cpuid_count(leaf, subleaf, &read.eax, &read.ebx, &read.ecx, &read.edx);
  return read;
}

// cpu_features reports a vector extension only if the OS saves its registers.
feature_set features_of(const cpu_features::X86Features& has) {
  const bool has_avx_vnni = (cpuid(7, 1).eax >> 4 & 1) != 0;  // cpu_features 0.7 lacks this bit
  feature_set found;
  for (const auto& [each, is_present] : {std::pair{feature::avx2, has.avx2 != 0},
                                         {feature::f16c, has.f16c != 0},
                                         {feature::fma, has.fma3 != 0},
                                         {feature::bmi2, has.bmi2 != 0},
                                         {feature::avx_vnni, has_avx_vnni},
                                         {feature::avx512f, has.avx512f != 0},
                                         {feature::avx512bw, has.avx512bw != 0},
                                         {feature::avx512vl, has.avx512vl != 0},
                                         {feature::avx512dq, has.avx512dq != 0},
                                         {feature::avx512_vnni, has.avx512vnni != 0},
                                         {feature::avx512_bf16, has.avx512_bf16 != 0},
                                         {feature::avx512vbmi, has.avx512vbmi != 0},
                                         {feature::amx_tile, has.amx_tile != 0},
                                         {feature::amx_bf16, has.amx_bf16 != 0},
                                         {feature::amx_int8, has.amx_int8 != 0}}) {
    if (is_present) found = {found, each};
  }
  return found;
}

vendor vendor_named(std::string_view name) {
  if (name == "GenuineIntel") return vendor::intel;
  return name == "AuthenticAMD" || name == "HygonGenuine" ? vendor::amd : vendor::other;
}

description detect() {
  const cpu_features::X86Info info = cpu_features::GetX86Info();
  // Some virtual machines list no caches. Sizes only steer speed, so typical ones will do.
  description cpu{.features = features_of(info.features),
                  .level1_bytes = 32 << 10,
                  .level2_bytes = 1 << 20,
                  .last_level_bytes = 32 << 20,
                  .maker = vendor_named(std::data(info.vendor))};
  std::copy_n(std::begin(info.brand_string), cpu.name.size(), cpu.name.begin());
  read_caches(cpuid, cpu);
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
