find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
include(GoogleTest)

add_subdirectory(simulator)
add_subdirectory(package)
if(TILEPACK_BUILD_CLI)
  add_subdirectory(cli)
endif()

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(kernel_tests OBJECT
  jit/large_matrix_test.cpp
  jit/shipped_faults_test.cpp
  jit/sweep_test.cpp
  runtime/cache_test.cpp
  runtime/windows_test.cpp
  support/check_pack.cpp
  support/footprint.cpp
  support/pack_case.cpp
  support/random_case.cpp)
target_link_libraries(kernel_tests PUBLIC tilepack_portable GTest::gmock GTest::gtest_main
                                          Threads::Threads)

add_executable(native_tests
  jit/code_size_test.cpp
  jit/executable_code_test.cpp
  layout/descriptor_test.cpp
  layout/sizes_test.cpp
  layout/validate_test.cpp
  reference/pack_test.cpp
  runtime/calls_test.cpp
  support/native_machine.cpp)
target_link_libraries(native_tests PRIVATE kernel_tests tilepack_portable tilepack_host)

add_executable(simulated_tests
  jit/simulated_stores_test.cpp
  support/simulated_machine.cpp)
target_link_libraries(simulated_tests PRIVATE kernel_tests tilepack_portable tilepack_simulator)

add_executable(allocation_tests runtime/allocation_test.cpp)
target_link_libraries(allocation_tests PRIVATE tilepack_portable tilepack_host GTest::gtest_main)
gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

foreach(machine native simulated)
  gtest_discover_tests(${machine}_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()
