# The largest sizes and strides. The offsets are tested on this CPU and in the simulator.
add_library(large_offsets OBJECT pack/large_offsets_test.cpp gemm/large_offsets_test.cpp)
target_link_libraries(large_offsets PUBLIC tilepack_portable GTest::gmock GTest::gtest_main)

add_executable(native_limits_tests pack/limits_test.cpp)
add_executable(simulated_limits_tests)

foreach(machine native simulated)
  target_link_libraries(${machine}_limits_tests PRIVATE large_offsets ${machine}_machine)
  gtest_discover_tests(${machine}_limits_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()
