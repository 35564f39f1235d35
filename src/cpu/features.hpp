// The extensions that kernels need, as a set, and what each `isa` level means in those terms.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include <tilepack/options.hpp>

namespace tilepack::cpu {

enum class feature : std::uint8_t {
  avx2,
  f16c,
  fma,
  bmi2,
  avx_vnni,
  avx512f,
  avx512bw,
  avx512vl,
  avx512dq,
  avx512_vnni,
  avx512_bf16,
  avx512vbmi,
  amx_tile,
  amx_bf16,
  amx_int8,
};

// As in Linux's /proc/cpuinfo, in the enum's order.
inline constexpr std::array feature_names{"avx2",     "f16c",        "fma",         "bmi2",
                                          "avx_vnni", "avx512f",     "avx512bw",    "avx512vl",
                                          "avx512dq", "avx512_vnni", "avx512_bf16", "avx512vbmi",
                                          "amx_tile", "amx_bf16",    "amx_int8"};

class feature_set {
 public:
  constexpr feature_set() = default;
  constexpr feature_set(feature one) : bits_(1U << static_cast<int>(one)) {}
  constexpr feature_set(std::initializer_list<feature_set> parts) {
    for (const feature_set part : parts) bits_ |= part.bits_;
  }

  constexpr bool has(feature_set wanted) const { return (wanted.bits_ & ~bits_) == 0; }
  constexpr feature_set within(feature_set other) const { return of_bits(bits_ & other.bits_); }
  constexpr feature_set without(feature_set other) const { return of_bits(bits_ & ~other.bits_); }
  constexpr bool operator==(const feature_set&) const = default;

 private:
  static constexpr feature_set of_bits(std::uint32_t bits) {
    feature_set set;
    set.bits_ = bits;
    return set;
  }

  std::uint32_t bits_ = 0;
};

// Every CPU with AVX2 has F16C, and every one with AVX-512 has BMI2, unless a hypervisor hides it.
inline constexpr feature_set avx2_core{feature::avx2, feature::f16c};
inline constexpr feature_set avx512_core{avx2_core,         feature::bmi2,     feature::avx512f,
                                         feature::avx512bw, feature::avx512vl, feature::avx512dq};
inline constexpr feature_set amx_core{feature::amx_tile, feature::amx_bf16, feature::amx_int8};

struct level_row {
  isa level;
  feature_set needs;        // for a CPU to be of this level
  feature_set also_allows;  // as a ceiling, where the CPU has it
};

inline constexpr std::array<level_row, 6> levels{{
    {isa::avx2, avx2_core, feature::fma},
    {isa::avx2_vnni, {avx2_core, feature::avx_vnni}, {}},
    {isa::avx512, avx512_core, {}},
    {isa::avx512_vnni, {avx512_core, feature::avx512_vnni}, {}},
    {isa::avx512_bf16,
     {avx512_core, feature::avx512_vnni, feature::avx512_bf16},
     feature::avx512vbmi},
    {isa::amx, {avx512_core, feature::avx512_vnni, feature::avx512_bf16, amx_core}, {}},
}};

constexpr feature_set allowed_by(isa ceiling) {
  feature_set allowed;
  for (const level_row& row : levels) {
    if (row.level <= ceiling) allowed = {allowed, row.needs, row.also_allows};
  }
  return allowed;
}

constexpr isa highest_level(feature_set features) {
  isa highest = isa::reference;
  for (const level_row& row : levels) {
    if (features.has(row.needs)) highest = row.level;
  }
  return highest;
}

}  // namespace tilepack::cpu
