# The C API, through a C compiler.
add_executable(c_api_tests
  abi_test.c
  check.c
  descriptor_test.c
  failing_new.cpp
  gemm_test.c
  growth_test.c
  library_test.c
  literals_test.c
  transform_test.c)
target_include_directories(c_api_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(c_api_tests PRIVATE EXPECTED_VERSION="${PROJECT_VERSION}")
target_compile_options(c_api_tests PRIVATE -O0)
target_link_libraries(c_api_tests PRIVATE tilepack::tilepack Threads::Threads)

foreach(suite abi descriptor gemm growth library literals transform)
  add_test(NAME c_api.${suite} COMMAND c_api_tests ${suite})
endforeach()
add_test(NAME c_api.bad_environment COMMAND c_api_tests bad_environment)
set_tests_properties(c_api.bad_environment PROPERTIES ENVIRONMENT TILEPACK_MAX_ISA=mmx)
