tilepack_find_dependency("libgtest-dev and libgmock-dev" GTest)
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
  jit/code_size_test.cpp
  jit/column_sums_test.cpp
  jit/float_modes_test.cpp
  jit/large_matrix_test.cpp
  jit/multiply_numbers_test.cpp
  jit/multiply_sweep_test.cpp
  jit/shipped_faults_test.cpp
  jit/stages_sweep_test.cpp
  jit/sweep_test.cpp
  layout/presets_test.cpp
  runtime/cache_test.cpp
  runtime/isa_choice_test.cpp
  runtime/right_or_refused_test.cpp
  runtime/windows_test.cpp)
target_link_libraries(kernel_tests PUBLIC tilepack_portable GTest::gmock GTest::gtest_main
                                          Threads::Threads)

add_executable(native_tests
  layout/descriptor_test.cpp
  layout/preset_rules_test.cpp
  layout/product_test.cpp
  layout/sizes_test.cpp
  layout/stage_rules_test.cpp
  layout/validate_test.cpp
  reference/pack_test.cpp
  reference/stages_test.cpp
  runtime/address_sanitizer_test.cpp
  runtime/amx_hardware_test.cpp
  runtime/calls_test.cpp)
add_executable(simulated_tests
  counts/counts_test.cpp
  jit/real_caches_test.cpp
  jit/simulated_reads_test.cpp
  jit/simulated_stores_test.cpp
  runtime/amx_state_test.cpp
  runtime/self_check_test.cpp)

target_link_libraries(simulated_tests PRIVATE work_counts)

foreach(machine native simulated)
  target_link_libraries(${machine}_tests PRIVATE kernel_tests ${machine}_machine)
  gtest_discover_tests(${machine}_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()

include(limits.cmake)

add_executable(allocation_tests runtime/allocation_test.cpp)
target_link_libraries(allocation_tests PRIVATE native_machine GTest::gtest_main)
gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

add_subdirectory(c_api)
add_subdirectory(conversion)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(process)
add_subdirectory(property)
if(TILEPACK_TEST_SURROUNDINGS)
  add_subdirectory(guest)
  add_subdirectory(gpt2)
  add_subdirectory(onednn)
  add_subdirectory(package)
endif()
if(TILEPACK_BUILD_CLI)
  add_subdirectory(cli)

  add_executable(wrong_kernel_tests runtime/wrong_kernel_test.cpp)
  target_link_libraries(wrong_kernel_tests PRIVATE tilepack_verify tilepack_portable GTest::gmock
                                                   GTest::gtest_main)
  gtest_discover_tests(wrong_kernel_tests DISCOVERY_MODE PRE_TEST)
endif()

include(compile_quickly.cmake)
