find_package(nlohmann_json 3.10 REQUIRED)

add_executable(tilepack_cli_tests
  bench_test.cpp
  command_line_test.cpp
  conversion_test.cpp
  explain_test.cpp
  format_test.cpp
  harness.cpp
  json_test.cpp
  names_test.cpp
  output_test.cpp
  pack_test.cpp
  picture_test.cpp
  quantized_test.cpp
  sweep_test.cpp
  unpack_test.cpp
  verify_test.cpp)
target_link_libraries(tilepack_cli_tests PRIVATE
  tilepack_picture tilepack_verify tilepack::tilepack nlohmann_json::nlohmann_json GTest::gtest_main)
target_compile_definitions(tilepack_cli_tests PRIVATE
  TILEPACK_PROGRAM="$<TARGET_FILE:tilepack_cli>" TILEPACK_PROGRAM_VERSION="${PROJECT_VERSION}")
add_dependencies(tilepack_cli_tests tilepack_cli)
gtest_discover_tests(tilepack_cli_tests TEST_PREFIX cli. DISCOVERY_MODE PRE_TEST)

set(TILEPACK_TEST_PYTHON "" CACHE STRING "A Python interpreter that has numpy and safetensors")
function(add_program_script name script)
  if(TILEPACK_TEST_PYTHON)
    add_test(NAME cli.${name} COMMAND ${TILEPACK_TEST_PYTHON} -B
             ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:tilepack_cli> ${ARGN})
  else()
    add_test(NAME cli.${name} COMMAND ${CMAKE_COMMAND} -E echo
             "Skipped: set TILEPACK_TEST_PYTHON to an interpreter that has numpy and safetensors")
  endif()
  set_tests_properties(cli.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^Skipped:")
endfunction()

add_program_script(OfficialReader official_reader_test.py)
foreach(suite Folders Defaults Quantizing Checkpoints RealModels)
  add_program_script(Model.${suite} model_test.py ${suite})
endforeach()
