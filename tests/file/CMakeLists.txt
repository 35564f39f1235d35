add_executable(tilepack_file_tests
  ../cli/harness.cpp pieces_test.cpp reader_test.cpp safetensors_test.cpp stored_test.cpp)
target_link_libraries(tilepack_file_tests PRIVATE
  tilepack::file tilepack_file_writer GTest::gtest_main)
target_compile_definitions(tilepack_file_tests PRIVATE
  TILEPACK_PROGRAM="$<TARGET_FILE:tilepack_cli>" STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/stored")
add_dependencies(tilepack_file_tests tilepack_cli)
gtest_discover_tests(tilepack_file_tests TEST_PREFIX file. DISCOVERY_MODE PRE_TEST)

add_executable(example_list_tensors_c ${PROJECT_SOURCE_DIR}/docs/examples/list_tensors.c)
target_link_libraries(example_list_tensors_c PRIVATE tilepack::file)
add_test(NAME example.list_tensors_c
         COMMAND example_list_tensors_c ${CMAKE_CURRENT_SOURCE_DIR}/stored/format1.safetensors)
set_tests_properties(example.list_tensors_c PROPERTIES
  PASS_REGULAR_EXPRESSION "up.weight: BF16, 384 bytes, packed, K 6, N 5")
