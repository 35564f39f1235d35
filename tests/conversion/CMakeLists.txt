if(NOT TILEPACK_TEST_PYTHON)
  add_test(NAME conversion.ExpectedValues COMMAND ${CMAKE_COMMAND} -E echo
           "Skipped: set TILEPACK_TEST_PYTHON to an interpreter that has numpy and ml_dtypes")
  set_tests_properties(conversion.ExpectedValues PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped:")
  return()
endif()

set(tables ${CMAKE_CURRENT_BINARY_DIR}/tables)
add_test(NAME conversion.ExpectedValues
         COMMAND ${TILEPACK_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/expected_values.py ${tables})
set_tests_properties(conversion.ExpectedValues PROPERTIES FIXTURES_SETUP conversion_tables)

# Apart from the tests, so that it is optimised.
add_library(conversion_checks OBJECT conversion_table.cpp table_matrices.cpp)
target_link_libraries(conversion_checks PUBLIC tilepack_portable)

# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(conversion_tests OBJECT every_value_test.cpp)
target_compile_definitions(conversion_tests PRIVATE TABLES="${tables}")
target_link_libraries(conversion_tests PUBLIC tilepack_portable GTest::gtest_main)

foreach(machine native simulated)
  add_executable(conversion_${machine}_tests)
  target_link_libraries(conversion_${machine}_tests PRIVATE conversion_tests conversion_checks
                                                            ${machine}_machine)
  gtest_discover_tests(conversion_${machine}_tests TEST_PREFIX conversion.${machine}.
                       NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       PROPERTIES FIXTURES_REQUIRED conversion_tables)
endforeach()
