# Checks one call. It needs no test framework, so fuzzers use it too.
add_library(pack_checks OBJECT
  access_log.cpp
  case_data.cpp
  check_pack.cpp
  check_product.cpp
  check_scaled.cpp
  check_sparse_pack.cpp
  check_sparse_product.cpp
  footprint.cpp
  formula.cpp
  formula_result.cpp
  pack_case.cpp
  product_case.cpp
  random_case.cpp
  random_scaled_case.cpp
  random_stages.cpp)
target_link_libraries(pack_checks PUBLIC tilepack_portable)

# Each is all that a test program links to run kernels: on this CPU, or in the simulator.
add_library(native_machine STATIC native_machine.cpp)
target_link_libraries(native_machine PUBLIC pack_checks tilepack_portable tilepack_host)
add_library(simulated_machine STATIC simulated_machine.cpp)
target_link_libraries(simulated_machine PUBLIC pack_checks tilepack_portable tilepack_simulator)
