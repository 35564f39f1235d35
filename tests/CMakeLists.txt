find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
include(GoogleTest)

add_subdirectory(simulator)

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(kernel_tests OBJECT
  jit/sweep_test.cpp
  support/check_pack.cpp
  support/footprint.cpp
  support/pack_case.cpp
  support/random_case.cpp)
target_link_libraries(kernel_tests PUBLIC tilepack_portable GTest::gmock GTest::gtest_main
                                          Threads::Threads)

add_executable(native_tests
  support/native_machine.cpp)
target_link_libraries(native_tests PRIVATE kernel_tests tilepack_portable tilepack_host)

add_executable(simulated_tests support/simulated_machine.cpp)
target_link_libraries(simulated_tests PRIVATE kernel_tests tilepack_portable tilepack_simulator)

foreach(machine native simulated)
  gtest_discover_tests(${machine}_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()
