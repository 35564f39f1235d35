# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(quantized_sweeps OBJECT sweep_test.cpp)
target_link_libraries(quantized_sweeps PUBLIC tilepack_portable GTest::gmock GTest::gtest_main)

add_executable(native_quantized_tests)
add_executable(simulated_quantized_tests)
foreach(machine native simulated)
  target_link_libraries(${machine}_quantized_tests PRIVATE quantized_sweeps ${machine}_machine)
  gtest_discover_tests(${machine}_quantized_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()
