#include "src/cpu/amx.hpp"

#include <cpuid.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "src/cpu/host.hpp"

namespace tilepack::cpu {
namespace {

tile_palette read_palette() {
  constexpr unsigned palette_leaf = 0x1D;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid_count(palette_leaf, 0, &eax, &ebx, &ecx, &edx) == 0 || eax < 1) return {};
  __get_cpuid_count(palette_leaf, 1, &eax, &ebx, &ecx, &edx);
  return {.tiles = ebx >> 16, .rows = ecx & 0xFFFF, .row_bytes = ebx & 0xFFFF};
}

const char* find_obstacle() {
  if (host().best() < isa::amx) return "the CPU or the operating system does not offer AMX";
  if (const char* obstacle = palette_obstacle(read_palette())) return obstacle;
  constexpr int request_permission = 0x1023;  // ARCH_REQ_XCOMP_PERM
  constexpr int tile_data = 18;               // XFEATURE_XTILEDATA
  if (syscall(SYS_arch_prctl, request_permission, tile_data) == 0) return nullptr;
  return errno == ENOSPC ? "a thread's sigaltstack is too small for a signal frame with AMX tiles"
                         : "the operating system refused permission to use AMX";
}

}  // namespace

const char* amx_obstacle() noexcept {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constinit const char* obstacle = nullptr;
  pthread_once(&once, [] { obstacle = find_obstacle(); });
  return obstacle;
}

// Not the intrinsics: GCC 12's tell the compiler that only 8 bytes are touched.
tile_config read_tile_config() noexcept {
  tile_config config;
  asm volatile("sttilecfg %0" : "=m"(config));
  return config;
}

void load_tile_config(const tile_config& config) noexcept {
  if (config.palette == 0) {
    asm volatile("tilerelease");
  } else {
    asm volatile("ldtilecfg %0" : : "m"(config));
  }
}

}  // namespace tilepack::cpu
