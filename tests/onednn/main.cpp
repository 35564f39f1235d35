// GoogleTest's main, with one more argument: the instruction set that oneDNN is held to.
#include <gtest/gtest.h>
#include <oneapi/dnnl/dnnl.h>

#include <iostream>
#include <map>
#include <string>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1) {
    const std::map<std::string, dnnl_cpu_isa_t> ceilings{
        {"avx2", dnnl_cpu_isa_avx2},
        {"avx2_vnni", dnnl_cpu_isa_avx2_vnni},
        {"avx512_core", dnnl_cpu_isa_avx512_core},
        {"avx512_core_vnni", dnnl_cpu_isa_avx512_core_vnni},
        {"avx512_core_bf16", dnnl_cpu_isa_avx512_core_bf16}};
    const auto ceiling = ceilings.find(argv[1]);
    if (ceiling == ceilings.end() || dnnl_set_max_cpu_isa(ceiling->second) != dnnl_success) {
      std::cerr << "oneDNN cannot be held to " << argv[1] << "\n";
      return 1;
    }
    if (dnnl_get_effective_cpu_isa() != ceiling->second) {
      std::cout << "this CPU cannot run oneDNN's " << argv[1] << " kernels\n";
      return TILEPACK_SKIPPED_STATUS;
    }
  }
  return RUN_ALL_TESTS();
}
