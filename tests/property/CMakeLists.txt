tilepack_find_dependency(librapidcheck-dev rapidcheck)

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(properties OBJECT
  pack_properties_test.cpp
  product_properties_test.cpp
  scale_properties_test.cpp
  simpler_cases.cpp
  simpler_cases_test.cpp
  stage_properties_test.cpp)
target_link_libraries(properties PUBLIC tilepack_portable rapidcheck GTest::gtest_main)

foreach(machine native simulated)
  add_executable(${machine}_properties)
  target_link_libraries(${machine}_properties PRIVATE properties ${machine}_machine)
  gtest_discover_tests(${machine}_properties TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()
