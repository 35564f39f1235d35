tilepack_find_dependency("libgtest-dev libgmock-dev" GTest)
find_package(Threads REQUIRED)
include(GoogleTest)

# Each target is compiled as one file, so that its sources instantiate their templates once.
set(CMAKE_UNITY_BUILD ${TILEPACK_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(TILEPACK_TEST_SURROUNDINGS
       "Also test the simulator itself, the package, life as a guest, and agreement with oneDNN" ON)

add_subdirectory(simulator)
add_subdirectory(support)
add_subdirectory(counts)

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(kernel_tests OBJECT
  pack/code_size_test.cpp
  pack/column_sums_test.cpp
  pack/float_modes_test.cpp
  pack/large_matrix_test.cpp
  gemm/numbers_test.cpp
  gemm/quantized_test.cpp
  gemm/sweep_test.cpp
  pack/shipped_faults_test.cpp
  pack/stages_sweep_test.cpp
  pack/sweep_test.cpp
  pack/presets_test.cpp
  cache/cache_test.cpp
  cache/isa_choice_test.cpp
  right_or_refused_test.cpp
  pack/windows_test.cpp)
target_link_libraries(kernel_tests PUBLIC tilepack_portable GTest::gmock GTest::gtest_main
                                          Threads::Threads)

add_executable(native_tests
  pack/descriptor_test.cpp
  pack/preset_rules_test.cpp
  gemm/rules_test.cpp
  gemm/threads_test.cpp
  pack/sizes_test.cpp
  pack/threads_test.cpp
  pack/stage_rules_test.cpp
  pack/validate_test.cpp
  pack/reference_test.cpp
  pack/reference_stages_test.cpp
  pack/address_sanitizer_test.cpp
  gemm/amx_hardware_test.cpp
  cache/cpu_caches_test.cpp
  pack/calls_test.cpp)
add_executable(simulated_tests
  counts/counts_test.cpp
  pack/real_caches_test.cpp
  pack/simulated_reads_test.cpp
  pack/simulated_stores_test.cpp
  pack/simulated_vendor_test.cpp
  gemm/amx_state_test.cpp
  gemm/simulated_work_test.cpp
  cache/cpu_features_test.cpp
  cache/self_check_test.cpp)

target_link_libraries(simulated_tests PRIVATE work_counts)

foreach(machine native simulated)
  target_link_libraries(${machine}_tests PRIVATE kernel_tests ${machine}_machine)
  gtest_discover_tests(${machine}_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()

include(limits.cmake)

add_executable(allocation_tests guest/allocation_test.cpp)
target_link_libraries(allocation_tests PRIVATE native_machine GTest::gtest_main)
gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

add_subdirectory(c_api)
add_subdirectory(conversion)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(process)
add_subdirectory(property)
add_subdirectory(quantized)
if(TILEPACK_TEST_SURROUNDINGS)
  add_subdirectory(guest)
  add_subdirectory(onednn)
  add_subdirectory(package)
endif()
if(TILEPACK_BUILD_CLI)
  add_subdirectory(cli)
  add_subdirectory(file)

  add_executable(wrong_kernel_tests cache/wrong_kernel_test.cpp)
  target_link_libraries(wrong_kernel_tests PRIVATE tilepack_verify tilepack_portable GTest::gmock
                                                   GTest::gtest_main)
  gtest_discover_tests(wrong_kernel_tests DISCOVERY_MODE PRE_TEST)
endif()

include(compile_quickly.cmake)
