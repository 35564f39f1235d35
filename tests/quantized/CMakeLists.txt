# Compiled once, and linked twice: with this CPU and with the simulator in its place.
add_library(quantized_sweeps OBJECT sweep_test.cpp)
target_link_libraries(quantized_sweeps PUBLIC tilepack_portable GTest::gmock GTest::gtest_main)

add_executable(native_quantized_tests rules_test.cpp values_test.cpp)
add_executable(simulated_quantized_tests)
foreach(machine native simulated)
  target_link_libraries(${machine}_quantized_tests PRIVATE quantized_sweeps ${machine}_machine)
  gtest_discover_tests(${machine}_quantized_tests TEST_PREFIX ${machine}. NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST)
endforeach()

add_executable(repack repack.cpp)
target_link_libraries(repack PRIVATE tilepack_portable tilepack_host)
foreach(suite Gguf OnnxRuntime Gptq Awq CompressedTensors SmolLm2)
  if(TILEPACK_TEST_PYTHON)
    set(command ${TILEPACK_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/owners_test.py
                $<TARGET_FILE:repack> ${suite})
  else()
    set(command ${CMAKE_COMMAND} -E echo
                "Skipped: set TILEPACK_TEST_PYTHON to an interpreter that has requirements.txt")
  endif()
  add_test(NAME quantized.owners.${suite} COMMAND ${command})
  set_tests_properties(quantized.owners.${suite} PROPERTIES SKIP_REGULAR_EXPRESSION "^Skipped:")
endforeach()
