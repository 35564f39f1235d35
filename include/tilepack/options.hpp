// The choices that every constructor takes.
#pragma once

namespace tilepack {
inline namespace v1 {

/// Instruction sets. Each level allows what those before it do, as far as the CPU has it.
enum class isa {
  reference = 0,     ///< Scalar C++, no generated code.
  avx2 = 10,         ///< With F16C, and for multiplying FMA.
  avx2_vnni = 20,    ///< Adds AVX-VNNI.
  avx512 = 30,       ///< F, BW, VL and DQ, with BMI2.
  avx512_vnni = 40,  ///< Adds VNNI.
  avx512_bf16 = 50,  ///< Adds BF16, and for packing VBMI.
  amx = 60,          ///< Adds AMX tiles, with their int8 and bf16 dot products.
  best = 1000,       ///< No ceiling. Nothing reports it as the level that runs.
};

/// How a kernel is made. No option changes packed bytes or integer products.
struct options {
  /// A ceiling. The environment variable TILEPACK_MAX_ISA sets another; the lower one holds.
  isa max_isa = isa::best;

  /// Holds each new kernel against the reference once, before it is handed out, and throws
  /// `status::wrong_kernel` if they differ. TILEPACK_VERIFY=1 turns it on for the whole process.
  bool verify = false;

  /// If the operating system refuses memory for code or AMX, or the CPU is too old for any kernel,
  /// a lower level runs and `why_no_better_isa()` says why. If false, the constructor throws
  /// instead.
  bool allow_fallback = true;
};

}  // namespace v1
}  // namespace tilepack
