// BLIS and OpenBLAS. Both export the names of CBLAS, so they are opened and not linked.
#include <cblas.h>

#include <cstdlib>
#include <tilepack/cpu.hpp>

#include "bench/peers/peers.hpp"

namespace tilepack::bench {
namespace {

const std::string openblas = TILEPACK_CONDA_ROOT "/lib/libopenblas.so.0";

peer blas_peer(const std::string& library, const std::string& version) {
  auto* const sgemm = TILEPACK_FIND(library, cblas_sgemm);
  auto* const sgemv = TILEPACK_FIND(library, cblas_sgemv);
  const auto multiply = [=](const product_data& data) -> work {
    const product& shape = data.shape;
    if (shape.types.b != data_type::f32) return {};
    const auto m = static_cast<int>(shape.m);
    const auto n = static_cast<int>(shape.n);
    const auto k = static_cast<int>(shape.k);
    const bool by_rows = shape.order == source_order::k_by_n;
    const int ldb = by_rows ? n : k;
    return repeat([=, a = data.a.as<float>(), c = data.c.as<float>()] {
      const auto* b = static_cast<const float*>(data.plain_b.next());
      if (m == 1)
        sgemv(by_rows ? CblasColMajor : CblasRowMajor, CblasNoTrans, n, k, 1, b, ldb, a, 1, 0, c,
              1);
      else
        sgemm(CblasRowMajor, CblasNoTrans, by_rows ? CblasNoTrans : CblasTrans, m, n, k, 1, a, k, b,
              ldb, 0, c, n);
    });
  };
  return {.version = version, .multiply = multiply};
}

bool allows_avx512(isa ceiling) { return std::min(ceiling, describe_cpu().best) >= isa::avx512; }

// Each is told its kernels: on a CPU newer than itself, it would take generic ones.
peer blis_with(const char* kernels, const std::string& blis) {
  setenv("BLIS_ARCH_TYPE", kernels, 1);
  setenv("BLIS_NUM_THREADS", "1", 1);
  find<void()>(blis, "bli_init")();
  const int running = find<int()>(blis, "bli_arch_query_id")();
  return blas_peer(blis, std::string(find<const char*()>(blis, "bli_info_get_version_str")()) +
                             " (" + find<const char*(int)>(blis, "bli_arch_string")(running) + ")");
}

// BLIS's AVX2 kernels can beat its AVX-512 ones at few rows, so both race. The choice holds for a
// whole library, which is why there are two files of it.
peer load_blis(isa) {
  const bool is_amd = describe_cpu().name.find("AMD") != std::string::npos;
  return blis_with(is_amd ? "zen3" : "haswell", TILEPACK_CONDA_ROOT "/lib/libblis.so.4");
}

peer load_wide_blis(isa ceiling) {
  if (!allows_avx512(ceiling)) throw peer_refusal("needs AVX-512");
  return blis_with("skx", TILEPACK_CONDA_ROOT "/lib/libblis-copy.so");
}

peer load_openblas(isa ceiling) {
  setenv("OPENBLAS_CORETYPE", allows_avx512(ceiling) ? "SkylakeX" : "Haswell", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  unsetenv("OPENBLAS_L2_SIZE");
  const std::string configuration = find<const char*()>(openblas, "openblas_get_config")();
  const std::size_t version = configuration.find(' ') + 1;
  return blas_peer(
      openblas, configuration.substr(version, configuration.find(' ', version) - version) + " (" +
                    find<const char*()>(openblas, "openblas_get_corename")() + ")");
}

const peer_loader blis_loader("BLIS AVX2", load_blis);
const peer_loader wide_blis_loader("BLIS AVX-512", load_wide_blis);
const peer_loader openblas_loader("OpenBLAS", load_openblas);

}  // namespace
}  // namespace tilepack::bench
