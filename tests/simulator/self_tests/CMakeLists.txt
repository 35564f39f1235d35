find_package(xbyak REQUIRED)

add_executable(simulator_tests
  amx_test.cpp
  arithmetic_values_test.cpp
  avx512_values_test.cpp
  entry_test.cpp
  fault_test.cpp
  forms.cpp
  forms_test.cpp
  hardware_test.cpp
  log_test.cpp
  mix_test.cpp
  program.cpp
  trial.cpp)
target_link_libraries(simulator_tests PRIVATE
  tilepack_simulator GTest::gtest_main xbyak::xbyak Zydis::Zydis)
target_compile_definitions(simulator_tests PRIVATE XBYAK_NO_OP_NAMES
  RECORDED_DOT_PRODUCTS="${CMAKE_CURRENT_SOURCE_DIR}/amx_dot_products.txt")
gtest_discover_tests(simulator_tests)
